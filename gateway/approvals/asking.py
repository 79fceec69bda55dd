"""A question as it is being asked in a chat, and the tokens that its buttons carry."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, JsonValue

from adapters.contract.inbound import Conversation, Sender
from gateway.accounts import Account
from runtime.approvals import Asked
from runtime.questions import FormField

APPROVE, DENY, SUBMIT, OPEN, SKIP = "approve", "deny", "submit", "open", "skip"
"""What a button does. A choice's button has the choice's number."""

# Long past its expiry, so that an old button can still be explained.
_KEPT_SECONDS = 8 * 86_400
_CODE_LETTERS = "ACDEFHJKMNPRTVWXY34679"


class Presentation(BaseModel):
    conversation: Conversation
    requester: Sender
    agent: str
    given: dict[str, JsonValue] = {}
    """The fields answered so far, where they are asked one at a time. None means skipped."""
    step: int = 0
    """How many such answers there have been. Each is followed by a new prompt."""
    given_with: str = ""
    """The key of the event that gave the latest of them."""
    drawn_step: int | None = None
    """The step whose prompt is in the chat."""
    holds_answer: bool | None = None
    """Whether the agent's answer went out in the prompt's message. None until that is tried."""
    message_id: str = ""
    sending_since: float = 0
    shown_at: float = 0
    closed: bool = False


class Token(NamedTuple):
    asked_id: str
    step: str
    action: str

    @classmethod
    def parse(cls, text: str) -> Token:
        parts = text.split(".")
        is_ours = len(parts) == 3 and len(text) <= 64 and text.replace(".", "").isalnum()
        return cls(*parts) if is_ours else cls("", "", "")


@dataclass(frozen=True, slots=True)
class Asking:
    asked: Asked
    shown: Presentation

    @classmethod
    async def load(cls, account: Account, asked: Asked) -> Asking | None:
        stored = await account.recall(presentation_key(asked.id))
        return cls(asked, Presentation.model_validate(stored)) if stored else None

    async def save(self, account: Account) -> None:
        seconds = self.asked.expires_at - self.asked.created_at + _KEPT_SECONDS
        value = self.shown.model_dump(mode="json")
        await account.remember(presentation_key(self.asked.id), value, seconds)

    @property
    def step(self) -> int:
        return self.shown.step

    @property
    def tag(self) -> str:
        """Of the send that shows this step."""
        return f"{self.asked.id}-{self.step}"

    @property
    def next_field(self) -> FormField | None:
        fields = self.asked.question.fields
        return next((field for field in fields if field.name not in self.shown.given), None)

    @property
    def code(self) -> str:
        """What a person types to name this question, in letters that cannot be confused."""
        digest = hashlib.sha256(self.asked.id.encode()).digest()
        return "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in digest[:6])

    def token(self, action: str) -> str:
        return ".".join(Token(self.asked.id, str(self.step), action))


def pending_of(askings: Sequence[Asking]) -> list[Asking]:
    return [asking for asking in askings if asking.asked.status == "pending"]


def presentation_key(asked_id: str) -> str:
    return f"gateway prompt {asked_id}"
