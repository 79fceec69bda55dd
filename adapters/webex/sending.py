"""What the bot can do in one room or thread."""

import io
import json
from collections.abc import Sequence

from adapters.contract.chat import Chat, Content, Edits, Operation, Rate, Uploads
from adapters.contract.errors import FileRefused, TooLong
from adapters.markdown import Format, utf8_size
from adapters.webex.api import Api, Rejected, path
from adapters.webex.markup import MARKDOWN
from adapters.webex.models import Post
from adapters.webex.outbox import Outbox, Place
from adapters.webex.prompts import CardPrompter
from runtime.files import File

# Webex takes 7,439 bytes; the rest is room for what its own processing adds.
_FORMAT = Format(MARKDOWN, 7000, utf8_size)
_MAX_FILE_BYTES = 100 * 10**6
# Of about 300 calls a minute, a fifth is left for fetching what the webhooks point to.
_RATES = (Rate("account", 240, 60, account_wide=True),)


class WebexChat(Chat):
    formats = (_FORMAT,)

    def __init__(self, api: Api, outbox: Outbox, place: Place) -> None:
        self._api = api
        self._outbox = outbox
        self._place = place
        self.edits = _Edits(api, place)
        self.uploads = _Uploads(outbox, place)
        self.prompter = CardPrompter(api, outbox, place)
        self.finds_sends = place.direct
        # In a group, `find` needs the webhook for our own post to have arrived.
        self.receipt_wait = 0 if place.direct else 3

    def rates(self, operation: Operation) -> Sequence[Rate]:
        return () if operation is Operation.ACKNOWLEDGE else _RATES

    async def send(self, content: Content, tag: str) -> str:
        body = self._place.fields | {"markdown": content.text}
        return await self._outbox.post(self._place, tag, json=body)

    async def ping(self) -> None:
        await self._api.call("GET", "people/me")

    async def find(self, tag: str, content: Content | None, since: float) -> str | None:
        def matches(post: Post) -> bool:
            if content:
                return (post.markdown or post.text).strip() == content.text.strip()
            return bool(post.files) or json.dumps(tag) in json.dumps(post.attachments)

        return await self._outbox.find(self._place, tag, since, matches)


class _Edits(Edits):
    interval = 1
    allowance = 10

    def __init__(self, api: Api, place: Place) -> None:
        self._api = api
        self._room = place.room

    async def edit(self, message_id: str, content: Content) -> None:
        body = {"roomId": self._room, "markdown": content.text}
        await self._api.call("PUT", path("messages", message_id), json=body)

    async def delete(self, message_id: str) -> None:
        await self._api.delete_message(message_id)


class _Uploads(Uploads):
    def __init__(self, outbox: Outbox, place: Place) -> None:
        self._outbox = outbox
        self._place = place

    async def upload(self, file: File, tag: str) -> None:
        if len(file.data) > _MAX_FILE_BYTES:
            raise FileRefused("it is over Webex's limit of 100 MB")
        part = {"files": (file.name, io.BytesIO(file.data), file.mime_type)}
        try:
            await self._outbox.post(self._place, tag, data=self._place.fields, files=part)
        except Rejected, TooLong:
            raise FileRefused("Webex did not take it") from None
