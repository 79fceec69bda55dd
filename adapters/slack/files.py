"""Files, both ways."""

import io
import json

import aiohttp
from pydantic import BaseModel, ValidationError
from yarl import URL

from adapters.contract.chat import Uploads
from adapters.contract.errors import FileRefused, OutcomeUnknown, Permanent, PlatformError, Wait
from adapters.contract.inbound import Attachment
from adapters.downloads import fetch, usual_refusal
from adapters.network import is_transient
from adapters.slack.api import Api
from adapters.slack.messages import SharedFile
from adapters.slack.thread import Thread
from runtime.files import File

_NO_ACCESS = "Slack does not let the bot read it (the app needs the files:read scope)"


async def download(api: Api, attachment: Attachment, max_bytes: int) -> File:
    url = attachment.source["url"]
    if not url:  # A stub, as files from other workspaces arrive.
        try:
            info = await api.call("files.info", file=attachment.source["id"])
            file = SharedFile.model_validate(info.get("file"))
        except Permanent, ValidationError:
            raise FileRefused(_NO_ACCESS) from None
        url = file.url
        attachment = Attachment(name=file.name or "", mime_type=file.mimetype or "", source={})

    def refusal(response: aiohttp.ClientResponse) -> PlatformError | None:
        # Slack answers a token that may not read files with its sign-in page, and a 200.
        sign_in = response.content_type == "text/html" and attachment.mime_type != "text/html"
        return usual_refusal(response) or (FileRefused(_NO_ACCESS) if sign_in else None)

    headers = {"Authorization": f"Bearer {api.token}"}
    return await fetch(api.pool, url, attachment, max_bytes, api.file_hosts, headers, refusal)


class _Slot(BaseModel):
    upload_url: str
    file_id: str


class SlackUploads(Uploads):
    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self.file_ids: dict[str, str] = {}
        """By tag. An upload takes no metadata, so its message is known by its file."""

    async def upload(self, file: File, tag: str) -> None:
        if not file.data:
            raise FileRefused("Slack takes no empty files")
        try:
            self.file_ids[tag] = await self._transfer(file)
            await self._thread.api.call(
                "files.completeUploadExternal",
                files=json.dumps([{"id": self.file_ids[tag], "title": file.name}]),
                channel_id=self._thread.channel,
                thread_ts=self._thread.ts,
            )
        except Permanent as error:
            raise FileRefused(f"Slack did not take it ({error})") from None

    async def _transfer(self, file: File) -> str:
        """Nothing shows in the chat yet, so after any doubt this can be done again."""
        api = self._thread.api
        try:
            slot = _Slot.model_validate(
                await api.call(
                    "files.getUploadURLExternal", filename=file.name, length=len(file.data)
                )
            )
            url = URL(slot.upload_url, encoded=True)
            if not api.file_hosts.allow(url):
                raise Permanent("the upload address is outside Slack")
            body = io.BytesIO(file.data)
            async with api.pool.session.post(url, data=body, allow_redirects=False) as response:
                if is_transient(response.status):
                    raise OutcomeUnknown
                if response.status != 200:
                    raise Permanent(f"HTTP {response.status}")
        except ValueError:
            raise Permanent("no upload address was given") from None
        except aiohttp.ClientError, TimeoutError, OutcomeUnknown:
            raise Wait("the upload was cut short", scope="files.getUploadURLExternal") from None
        return slot.file_id
