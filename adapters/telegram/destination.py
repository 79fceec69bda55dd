"""One chat or topic as the target of calls: its address, its rates, and what refusals mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from telegram.constants import FloodLimit

from adapters.contract.chat import Operation, Rate
from adapters.contract.errors import Permanent, PlatformError, Wait
from adapters.contract.inbound import Opaque
from adapters.telegram.api import BotApi, Meaning, Refusal
from adapters.telegram.updates import message_address, message_key

DRAFTS_PER_SECOND = 2
_BOT_RATE = Rate("bot", int(FloodLimit.MESSAGES_PER_SECOND), account_wide=True)
_NOT_MESSAGES = (Operation.TYPING, Operation.ACKNOWLEDGE, Operation.READ)


@dataclass(slots=True)
class Learned:
    """What refusals have shown since the start, so that each is met only once."""

    rich: bool = True
    drafts: bool = True
    moved: dict[int, int] = field(default_factory=dict)


class _Unchanged(Permanent):
    """The message already reads so."""


@lru_cache(4096)  # Each update asks several times.
def _rates(scope: str, private: bool, operation: Operation) -> Sequence[Rate]:
    if operation is Operation.DRAFT:
        return Rate(scope), Rate(f"{scope}:drafts", DRAFTS_PER_SECOND), _BOT_RATE
    if operation in _NOT_MESSAGES:
        return (Rate(scope),)
    rates = Rate(scope), Rate(f"{scope}:second", 1), _BOT_RATE
    if private:
        return rates
    return *rates, Rate(f"{scope}:minute", int(FloodLimit.MESSAGES_PER_MINUTE_PER_GROUP), 60)


class Destination:
    def __init__(self, api: BotApi, learned: Learned, address: Opaque) -> None:
        self.api = api
        self.learned = learned
        self._first_id: int = address["chat_id"]
        self._topic: int | None = address["topic"]
        self._asked: int | None = address["asked"]
        self.private = self._first_id > 0

    @property
    def chat_id(self) -> int:
        return self.learned.moved.get(self._first_id, self._first_id)

    @property
    def scope(self) -> str:
        """A demand to wait holds for the whole chat, with all of its topics."""
        return f"chat:{self.chat_id}"

    def rates(self, operation: Operation) -> Sequence[Rate]:
        return _rates(self.scope, self.private, operation)

    async def signal(
        self, method: str, parameters: dict[str, Any], meaning: Meaning | None = None
    ) -> None:
        """Show something that is not a message: typing, or a draft."""
        await self.api.call(method, **self._addressed(parameters, meaning))

    async def post(
        self, method: str, parameters: dict[str, Any], meaning: Meaning | None = None
    ) -> str:
        """Send a message. In a group, a reply's first message quotes the question."""
        chat_id = self.chat_id
        if self._asked and chat_id == self._first_id:
            quoting = {"message_id": self._asked, "allow_sending_without_reply": True}
            parameters = {**parameters, "reply_parameters": quoting}
        message = await self.api.get(method, "message_id", **self._addressed(parameters, meaning))
        self._asked = None
        return message_key(chat_id, message["message_id"])

    async def change(
        self, method: str, key: str, parameters: dict[str, Any], meaning: Meaning | None = None
    ) -> None:
        """Edit or delete a message, in the chat that it was sent to."""

        def explain(refusal: Refusal) -> PlatformError | None:
            if refusal.says("message is not modified", "message to delete not found"):
                return _Unchanged()
            if self._note_move(refusal):
                return Permanent("the message stayed behind when the group became a supergroup")
            return meaning(refusal) if meaning else None

        parameters = {**message_address(key), **parameters}
        try:
            await self.api.call(method, parameters, scope=self.scope, meaning=explain)
        except _Unchanged:
            return

    def _addressed(self, parameters: dict[str, Any], meaning: Meaning | None) -> dict[str, Any]:
        scope = self.scope

        def explain(refusal: Refusal) -> PlatformError | None:
            if self._note_move(refusal):
                return Wait("the group became a supergroup", 0, scope)
            return meaning(refusal) if meaning else None

        addressed = {"chat_id": self.chat_id, "message_thread_id": self._topic, **parameters}
        return {"parameters": addressed, "scope": scope, "meaning": explain}

    def _note_move(self, refusal: Refusal) -> bool:
        new_id = refusal.parameters.get("migrate_to_chat_id")
        if isinstance(new_id, int):
            self.learned.moved[self._first_id] = new_id
        return isinstance(new_id, int)
