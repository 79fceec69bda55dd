"""What a client asks for, whichever shape it came in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from runtime.files import File, from_base64
from runtime.wire.decisions import Decider

Id = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\x7f]*$")]


@dataclass(frozen=True, slots=True)
class Link:
    """An attachment given by its address. It is named to the agent, and never fetched."""

    name: str
    url: str


class BadRequest(ValueError):
    """Its text begins with the field that is wrong."""


def attachment(place: str, name: str, mime_type: str | None, data: str) -> File | Link:
    """From base64, a `data:` URL or an address. `place` names the field in a complaint."""
    if data.startswith(("http://", "https://", "s3://")):
        return Link(name, data)
    if data.startswith("data:"):
        declared, _, data = data.removeprefix("data:").partition(";base64,")
        mime_type = mime_type or declared
    try:
        content = from_base64(data)
    except ValueError:
        content = b""
    if not content:
        raise BadRequest(f"{place}: must be base64, a base64 data: URL, or an address.")
    return File(name, mime_type or "", content)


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
    """The client's id for the prompt, where it sends whole transcripts."""
    earlier: str = ""
    """The conversation so far by the client's account, for an agent that has not heard it."""
