"""Send text, files and prompts through the Send API."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial

from adapters.contract.chat import Content, Operation, Prompter, Rate
from adapters.contract.inbound import Conversation
from adapters.contract.prompts import Prompt
from adapters.labels import distinct_labels
from adapters.meta.chat import MetaChat, RenewedTyping
from adapters.meta.graph import Graph
from adapters.payload import Json, text_at
from runtime.files import File

_TYPING_SECONDS = 15
_MEDIA_RATE = Rate("media", 10, account_wide=True)


class MessagingChat(MetaChat):
    sends_per_second: int
    upload_form: Mapping[str, str] = {}

    def __init__(self, graph: Graph, sender_id: str, conversation: Conversation) -> None:
        super().__init__(graph, sender_id, conversation)
        self.prompter = ButtonPrompter(self)
        if self.window_open:
            action = {"recipient": {"id": self.person}, "sender_action": "typing_on"}
            self.typing = RenewedTyping(partial(self.post, action), _TYPING_SECONDS)

    @abstractmethod
    async def tagged(self, message: Json, tag: str) -> Json:
        """The message to send, once its echo can be traced to `tag`."""

    def rates(self, operation: Operation) -> Sequence[Rate]:
        sends = Rate("sends", self.sends_per_second, account_wide=True)
        return (sends, _MEDIA_RATE) if operation is Operation.UPLOAD else (sends,)

    async def deliver(self, message: Json, tag: str) -> str:
        self.require_window()
        body = {"recipient": {"id": self.person}, "messaging_type": "RESPONSE"}
        sent = await self.post({**body, "message": await self.tagged(message, tag)})
        return text_at(sent, "message_id")

    async def send(self, content: Content, tag: str) -> str:
        return await self.deliver({"text": content.text}, tag)

    async def upload(self, file: File, tag: str) -> None:
        kind = self.kind_of(file)
        self.require_window()
        described = {"attachment": {"type": kind, "payload": {"is_reusable": True}}}
        form = {**self.upload_form, "message": json.dumps(described)}
        stored = await self.store("message_attachments", form, "filedata", file, "attachment_id")
        attachment = {"type": kind, "payload": {"attachment_id": stored}}
        await self.deliver({"attachment": attachment}, tag)


class ButtonPrompter(Prompter):
    """Buttons, which stay in the chat, where three are enough; else quick replies, which go."""

    max_buttons = 13
    max_text = 640

    def __init__(self, chat: MessagingChat) -> None:
        self._chat = chat

    async def show(self, prompt: Prompt, tag: str) -> str:
        titles = distinct_labels((button.label for button in prompt.buttons), 20)
        options = [
            {"title": title, "payload": button.token}
            for button, title in zip(prompt.buttons, titles, strict=True)
        ]
        message: Json = {"text": prompt.text}
        if len(options) > 3:
            message["quick_replies"] = [{"content_type": "text", **each} for each in options]
        elif options:
            buttons = [{"type": "postback", **each} for each in options]
            template = {"template_type": "button", "text": prompt.text, "buttons": buttons}
            message = {"attachment": {"type": "template", "payload": template}}
        return await self._chat.deliver(message, tag)
