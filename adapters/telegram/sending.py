"""Messages, drafts, edits and the typing sign."""

from collections.abc import Sequence
from functools import partial

from telegram.constants import ChatAction

from adapters.contract.chat import Chat, Content, Drafts, Edits, Operation, Rate, Typing
from adapters.contract.errors import BadMarkup, PlatformError, StreamClosed, TooLong
from adapters.telegram.api import Refusal
from adapters.telegram.destination import DRAFTS_PER_SECOND, Destination, Learned
from adapters.telegram.files import TelegramUploads
from adapters.telegram.formats import HTML, PLAIN, RICH, is_rich, text_parameters
from adapters.telegram.prompts import TelegramPrompter

# Refusals that are about the chat or the message, so that no other format would fare better.
_NOT_THE_TEXT = ("not found", "can't be edited", "rights", "topic_", "chat_", "peer_")


def _text_refusal(learned: Learned, content: Content, refusal: Refusal) -> PlatformError | None:
    """Telegram's descriptions are not passed on here, because they can quote the text."""
    if is_rich(content) and (refusal.status == 404 or refusal.says("method not found")):
        learned.rich = False
        return BadMarkup("this Bot API server has no rich messages")
    if refusal.status == 413 or refusal.says("too long", "too_long"):
        return TooLong("Telegram refused the text for its length")
    if refusal.says("can't parse", "entities", "entity_"):
        return BadMarkup("Telegram could not parse the text")
    if is_rich(content) and refusal.status == 400 and not refusal.says(*_NOT_THE_TEXT):
        return BadMarkup("Telegram refused the rich message")
    return None


class TelegramDrafts(Drafts):
    interval = 1 / DRAFTS_PER_SECOND
    refresh = 20

    def __init__(self, to: Destination) -> None:
        self._to = to

    async def show(self, draft_id: int, content: Content) -> None:
        parameters = text_parameters(content, draft=True)
        parameters |= {"draft_id": draft_id, "can_stop": True}
        method = "sendRichMessageDraft" if is_rich(content) else "sendMessageDraft"
        await self._to.signal(method, parameters, partial(self._refusal, content))

    def _refusal(self, content: Content, refusal: Refusal) -> PlatformError | None:
        if refusal.says("textdraft"):
            return StreamClosed("this chat takes no drafts")
        if error := _text_refusal(self._to.learned, content, refusal):
            return error
        if refusal.status == 404:
            self._to.learned.drafts = False
        return StreamClosed("Telegram refused the draft") if refusal.status in (400, 404) else None


class TelegramEdits(Edits):
    def __init__(self, to: Destination) -> None:
        self._to = to
        self.interval = 1 if to.private else 3

    async def edit(self, message_id: str, content: Content) -> None:
        meaning = partial(_text_refusal, self._to.learned, content)
        await self._to.change("editMessageText", message_id, text_parameters(content), meaning)

    async def delete(self, message_id: str) -> None:
        await self._to.change("deleteMessage", message_id, {})


class TelegramTyping(Typing):
    interval = 4

    def __init__(self, to: Destination) -> None:
        self._to = to

    async def show(self) -> None:
        await self._to.signal("sendChatAction", {"action": ChatAction.TYPING})


class TelegramChat(Chat):
    def __init__(self, to: Destination) -> None:
        self._to = to
        self.formats = (RICH, HTML, PLAIN) if to.learned.rich else (HTML, PLAIN)
        self.drafts = TelegramDrafts(to) if to.private and to.learned.drafts else None
        self.edits = TelegramEdits(to)
        self.typing = TelegramTyping(to)
        self.uploads = TelegramUploads(to)
        self.prompter = TelegramPrompter(to)

    def rates(self, operation: Operation) -> Sequence[Rate]:
        return self._to.rates(operation)

    async def send(self, content: Content, tag: str) -> str:
        method = "sendRichMessage" if is_rich(content) else "sendMessage"
        meaning = partial(_text_refusal, self._to.learned, content)
        return await self._to.post(method, text_parameters(content), meaning)

    async def ping(self) -> None:
        await self._to.api.call("getMe", scope=self._to.scope)
