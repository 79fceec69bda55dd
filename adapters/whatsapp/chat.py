"""Send to one person. Every message is billed, so progress shows only as the free typing sign."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from adapters.contract.adapter import Host
from adapters.contract.chat import Content, Operation, Rate
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Conversation
from adapters.markdown import Format, utf16_size
from adapters.meta.chat import FileKind, MetaChat, RenewedTyping
from adapters.meta.graph import PAIR_SECONDS, Graph, WindowClosed
from adapters.payload import Json, objects_at, text_at
from adapters.whatsapp.markup import WHATSAPP
from adapters.whatsapp.prompts import InteractivePrompter
from adapters.whatsapp.settings import WhatsAppSettings
from runtime.files import File

_PRODUCT = {"messaging_product": "whatsapp"}
_TYPING_SECONDS = 20
_BURST = 45
_THROUGHPUT = Rate("number", 80, account_wide=True)
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/yaml")
_DOCUMENT_TYPES = (
    "text/plain",
    "application/pdf",
    "application/msword",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.",
)
# Longer than Meta redelivers for, which is how late an answer to the same message can come.
_TEMPLATE_MEMORY_SECONDS = 8 * 24 * 3600


class WhatsAppChat(MetaChat):
    formats = (Format(WHATSAPP, 4096, utf16_size),)
    file_kinds = (
        FileKind("image", ("image/jpeg", "image/png"), 5),
        FileKind("audio", ("audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"), 16),
        FileKind("video", ("video/mp4", "video/3gpp"), 16),
        FileKind("document", _DOCUMENT_TYPES, 100),
    )

    def __init__(
        self, host: Host, settings: WhatsAppSettings, graph: Graph, conversation: Conversation
    ) -> None:
        super().__init__(graph, settings.phone_number_id, conversation)
        self._host = host
        self._settings = settings
        self.prompter = InteractivePrompter(self)
        if self.window_open:
            read = {**_PRODUCT, "status": "read", "message_id": self.address["message_id"]}
            sign = {**read, "typing_indicator": {"type": "text"}}
            self.typing = RenewedTyping(partial(self.post, sign), _TYPING_SECONDS)

    def rates(self, operation: Operation) -> Sequence[Rate]:
        if operation in (Operation.SEND, Operation.UPLOAD, Operation.PROMPT):
            # A whole burst in the time that it takes to earn one back never empties the bucket.
            return (Rate(self.pair_scope, _BURST, _BURST * PAIR_SECONDS), _THROUGHPUT)
        return (_THROUGHPUT,)

    async def send(self, content: Content, tag: str) -> str:
        text = {"body": content.text, "preview_url": False}
        return await self.deliver({"type": "text", "text": text}, tag)

    async def upload(self, file: File, tag: str) -> None:
        if file.mime_type.startswith(_TEXT_TYPES):
            # The one text type that WhatsApp takes. The name still tells a CSV from a script.
            file = replace(file, mime_type="text/plain")
        kind = self.kind_of(file)
        form = {**_PRODUCT, "type": file.mime_type}
        media = {"id": await self.store("media", form, "file", file, "id")}
        if kind == "document":
            media["filename"] = file.name
        await self.deliver({"type": kind, kind: media}, tag)

    async def deliver(self, message: Json, tag: str) -> str:
        try:
            self.require_window()
            return await self._post_message({**message, "biz_opaque_callback_data": tag})
        except WindowClosed:
            await self._send_template()
            raise

    async def _send_template(self) -> None:
        """Once for each silence, and untagged: its receipt must not pass for the answer's."""
        name, key = self._settings.template, f"template:{self.person}"
        if not name or (await self._host.recall(key) or 0) >= self.address["heard_at"]:
            return
        template = {"name": name, "language": {"code": self._settings.template_language}}
        try:
            await self._post_message({"type": "template", "template": template})
        except Permanent as error:
            reason = f"the 24-hour window has closed, and WHATSAPP_TEMPLATE was refused ({error})"
            raise WindowClosed(reason) from None
        await self._host.remember(key, self.address["heard_at"], _TEMPLATE_MEMORY_SECONDS)

    async def _post_message(self, message: Json) -> str:
        envelope = {**_PRODUCT, "recipient_type": "individual", **self.address["recipient"]}
        sent = await self.post({**envelope, **message})
        return next((text_at(each, "id") for each in objects_at(sent, "messages")), "")
