"""What a surface hands to an agent, and what it gets back."""

from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from ag_ui.core import Interrupt
from pydantic import BaseModel, Field
from pydantic_core import to_json


class AgentRequestText(BaseModel, frozen=True):
    type: Literal["text"] = "text"
    prompt: str


class AgentRequestImage(BaseModel, frozen=True):
    type: Literal["image"] = "image"
    image_data: str = Field(repr=False)
    """Base64."""
    name: str
    mime_type: str


class AgentRequestFile(BaseModel, frozen=True):
    """A document, a sound or a video, as its `mime_type` says."""

    type: Literal["file"] = "file"
    file_data: str = Field(repr=False)
    """Base64."""
    name: str
    mime_type: str


class AgentRequestAny(BaseModel, frozen=True):
    """Context for one run. It is not kept in the history, and not every model is shown it."""

    type: Literal["other"] = "other"
    name: str
    content: Any


AgentRequest = AgentRequestText | AgentRequestImage | AgentRequestFile | AgentRequestAny


class Caller(BaseModel, frozen=True):
    """Who is speaking, and where."""

    platform: str = ""
    account: str = ""
    conversation_id: str = ""
    conversation_kind: str = "direct"
    """Anything but "direct" has several speakers, so each message names its own."""
    user_id: str = ""
    name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()


class ChatRequest(BaseModel, frozen=True, extra="forbid"):
    prompt: str = ""
    session_id: str = Field(min_length=1)
    agent: str | None = None
    user_id: str | None = None
    group_id: str | None = None
    thread_name: str | None = None
    request_id: str = Field(default_factory=lambda: uuid4().hex)
    """The same when a turn is run again."""
    caller: Caller | None = None
    resume: bool = False
    """Go on from the session's pause, with the decisions that are stored."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further headers for the agent, such as `traceparent`."""

    @property
    def requester(self) -> str:
        return self.user_id or (self.caller.user_id if self.caller else "")


@dataclass(frozen=True, slots=True)
class AgentReply:
    text: str = ""
    files: tuple[AgentRequestFile, ...] = ()
    result: Any = None
    """The agent's structured output."""
    interrupts: tuple[Interrupt, ...] = field(default=(), compare=False)
    """What the agent waits for, if it has paused."""

    def as_text(self) -> str:
        """Its words, or else its result as JSON."""
        return self.text or ("" if self.result is None else to_json(self.result).decode())
