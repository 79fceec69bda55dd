"""One sender in one thread: a run's whole reply goes out as a single mail."""

import asyncio
import base64
import json
import secrets
from collections.abc import Sequence

from adapters.contract.chat import Chat, Content, Operation, Rate
from adapters.contract.inbound import Opaque
from adapters.gmail.api import SENDING, Api, NotFound
from adapters.gmail.compose import compose, message_id
from adapters.gmail.resources import Mail, MailList
from adapters.gmail.screening import CONSUMER_DOMAINS, TAG_HEADER
from adapters.markdown import Format
from adapters.markdown.commonmark import MARKDOWN

# The largest answer has 500,000 characters, and escaping can multiply them.
_FORMAT = Format(MARKDOWN, 4_000_000, len)
_LARGE_TEXT = 4000
_MAX_IN_JSON = 2**20
# Of a user's 6,000 units a minute, a send takes 100. This leaves a third for reading.
_SENDS_A_MINUTE = Rate(SENDING, 40, 60, account_wide=True)


class GmailChat(Chat):
    formats = (_FORMAT,)
    one_message = True
    finds_sends = True

    def __init__(self, api: Api, mailbox: str, address: Opaque) -> None:
        self._api = api
        self._mailbox = mailbox
        self._address = address

    def rates(self, operation: Operation) -> Sequence[Rate]:
        if operation is not Operation.SEND:
            return ()
        daily = 500 if self._mailbox.partition("@")[2] in CONSUMER_DOMAINS else 2000
        return (_SENDS_A_MINUTE, Rate("day", daily, 24 * 3600, account_wide=True))

    async def send(self, content: Content, tag: str) -> str:
        def write() -> list[bytes]:
            return compose(self._mailbox, self._address, content.text, content.files, tag)

        is_large = content.files or len(content.text) > _LARGE_TEXT
        mime = await asyncio.to_thread(write) if is_large else write()
        try:
            return await self._send(mime, {"threadId": self._address["thread"]})
        except NotFound:
            # The thread was deleted here. The headers still thread the reply for its reader.
            return await self._send(mime, {})

    async def _send(self, mime: list[bytes], resource: dict[str, str]) -> str:
        if sum(map(len, mime)) <= _MAX_IN_JSON:
            body = {"raw": base64.urlsafe_b64encode(b"".join(mime)).decode(), **resource}
            return (await self._api.post(Mail, "messages/send", body)).id
        boundary = secrets.token_hex(16)
        opening = (
            f"--{boundary}\r\nContent-Type: application/json\r\n\r\n{json.dumps(resource)}\r\n"
            f"--{boundary}\r\nContent-Type: message/rfc822\r\n\r\n"
        )
        pieces = [opening.encode(), *mime, f"\r\n--{boundary}--\r\n".encode()]
        content_type = f"multipart/related; boundary={boundary}"
        return (await self._api.upload(Mail, "messages/send", content_type, pieces)).id

    async def ping(self) -> None:
        await self._api.profile()

    async def find(self, tag: str, content: Content | None, since: float) -> str | None:
        path = f"threads/{self._address['thread']}"
        try:
            thread = await self._api.get(MailList, path, format="metadata")
        except NotFound:
            return None
        for mail in thread.messages:
            # Gmail promises to keep neither mark, so either will do.
            if "SENT" in mail.label_ids and (
                mail.payload.header(TAG_HEADER.lower()) == tag
                or mail.payload.header("message-id") == message_id(self._mailbox, tag)
            ):
                return mail.id
        return None
