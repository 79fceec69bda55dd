"""What a client asks for, whichever shape it came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from runtime.files import File
from runtime.wire.decisions import Decider

Id = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]*$")]


@dataclass(frozen=True, slots=True)
class Link:
    """An attachment given by its address. It is named to the agent, and never fetched."""

    name: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Submission:
    session_id: str
    prompt: str = ""
    attachments: Sequence[File | Link] = ()
    context: Mapping[str, Any] = field(default_factory=dict)
    """JSON values for this run alone."""
    resume: Decider | None = None
    agent: str | None = None
    request_id: str | None = None
    """A second request with the same id in the same session is the first one again."""
    user_id: str | None = None
    """With one, the exchange is recorded as a thread."""
    group_id: str | None = None
    thread_name: str | None = None
    surface: str = "api"
    """The platform that hooks and the agent are told of."""
    message_id: str = ""
    """The client's id for the prompt. With a resume, a prompt that is known is not sent again."""
    earlier: str = ""
    """The conversation so far by the client's account, for an agent that has not heard it."""
