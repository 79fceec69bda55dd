"""What an adapter can do in one conversation.

A `Chat` can always send. Each further ability is a small object that it declares or leaves as
None. Every method makes its platform call once and raises a `PlatformError` kind on failure:
pacing, splitting, retrying and falling back belong to the gateway.

A `tag` is a short ASCII id for one send, the same on every attempt. Attach it to the message
where the platform can carry it, so that a send of unknown outcome can be found.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from adapters.contract.inbound import Click
from adapters.contract.prompts import Prompt
from adapters.markdown import Format
from runtime.files import File


class Operation(Enum):
    """The calls that a chat can put a `Rate` on."""

    SEND = auto()
    EDIT = auto()
    DELETE = auto()
    DRAFT = auto()
    STREAM_OPEN = auto()
    STREAM_UPDATE = auto()
    STREAM_CLOSE = auto()
    TYPING = auto()
    UPLOAD = auto()
    PROMPT = auto()
    PROMPT_CLOSE = auto()
    ACKNOWLEDGE = auto()
    READ = auto()


@dataclass(frozen=True, slots=True)
class Rate:
    """At most `count` calls in any `seconds`, among all calls of the account with this scope.

    Without a count, it only says that a `Wait` on the scope stops the call too.
    """

    scope: str
    count: int | None = None
    seconds: float = 1
    account_wide: bool = False
    """A quota that a platform can raise, and so one that `RATE_SCALE` multiplies."""


@dataclass(frozen=True, slots=True)
class Content:
    """One message's text, already rendered in `format` and within its limit."""

    text: str
    format: Format
    files: Sequence[File] = ()
    """Only for a chat that declares `one_message`."""


@dataclass(frozen=True, slots=True)
class Step:
    """One tool call as people may see it. Its strings are plain text."""

    id: str
    title: str
    status: Literal["running", "done", "failed"]
    details: str = ""
    output: str = ""


@dataclass(frozen=True, slots=True)
class Frame:
    """One call's worth of a stream."""

    number: int
    """Counts the calls of this stream from 1."""
    text: str
    """All of the message so far. It begins with the text of every earlier frame."""
    added: str
    """The end of `text` that no earlier frame carried."""
    steps: Sequence[Step] = ()
    """The steps that changed since the last frame. `details` and `output` come once each."""


class Streams(ABC):
    """A native, append-only stream that becomes the message. Needs `Chat.edits` to fall back on."""

    format: Format
    interval: float
    """The least time between two calls."""
    max_age: float | None = None
    """Past this age the gateway closes the stream and opens another."""
    heartbeat: float | None = None
    """Repeat the last frame after this much silence, where only a call reveals a stop."""
    repeats_text: bool = False
    """Each call must repeat all the text, so the gateway stores it to close after a crash."""
    steps_after_text: bool = True
    """False where steps stop showing once text has begun."""

    @abstractmethod
    async def open(self, frame: Frame) -> str:
        """Start a stream with text, steps or both, and return its message id."""

    @abstractmethod
    async def update(self, message_id: str, frame: Frame) -> None: ...

    @abstractmethod
    async def close(self, message_id: str, frame: Frame, tag: str) -> None:
        """End the stream. One that is in doubt is closed with nothing `added`, then edited."""

    async def find_open(self, since: float) -> str | None:
        """The id of a stream that we opened here after `since` and never closed, if one shows."""
        return None


class Drafts(ABC):
    """A preview that is replaced whole and leaves nothing behind; `Chat.send` makes it last."""

    interval: float
    """The least time between two calls."""
    refresh: float
    """Repeat the draft after this much silence, or it disappears."""

    @abstractmethod
    async def show(self, draft_id: int, content: Content) -> None:
        """Each message's preview has its own id, from 1 to 2**31 - 1. A `Stop` can name it."""


class Edits(ABC):
    interval: float
    """The least time between two edits that only show progress."""
    allowance: int | None = None
    """How many edits a message gets in its whole life."""

    @abstractmethod
    async def edit(self, message_id: str, content: Content) -> None:
        """Replace the text. An edit that changes nothing succeeds.

        After `Permanent`, the gateway sends the text as a new message and deletes this one.
        """

    @abstractmethod
    async def delete(self, message_id: str) -> None: ...


class Typing(ABC):
    interval: float
    """How often the sign must be renewed."""

    @abstractmethod
    async def show(self) -> None: ...


class Status(Typing):
    """A busy sign that stays until it is taken down."""

    @abstractmethod
    async def clear(self, awaiting_answer: bool) -> None: ...


class Uploads(ABC):
    @abstractmethod
    async def upload(self, file: File, tag: str) -> None:
        """Send a file natively, or raise `FileRefused` if this chat cannot take it."""


class Prompter(ABC):
    """Draws prompts. In a chat without one, the gateway asks in text and takes a typed answer."""

    max_buttons: int
    max_text: int
    """For `Prompt.text`, in UTF-8 bytes. The gateway sends longer details as messages first."""
    forms: bool = False
    """It can draw `Prompt.inputs`. Otherwise the gateway asks one field at a time."""
    takes_lead: bool = False
    """It can draw `Prompt.lead`, which saves a message where none can be changed once sent."""

    @abstractmethod
    async def show(self, prompt: Prompt, tag: str) -> str:
        """Send the prompt as a message of its own, and return its id."""

    async def acknowledge(self, click: Click, text: str) -> bool:
        """Called once for each click. Show `text`, if any, to the clicker alone.

        Return False if that cannot be done here: the gateway then says it in the chat.
        """
        return False


class ClosingPrompter(Prompter):
    """A prompter whose prompts can be changed after they are sent."""

    @abstractmethod
    async def close(self, message_id: str, prompt: Prompt, outcome: str) -> None:
        """Take away the buttons and inputs, and show `outcome`: "Approved by Ilka"."""


class Dialogs(ABC):
    """Forms that open from a button, in place of inputs within the message."""

    @abstractmethod
    async def open(self, click: Click, prompt: Prompt) -> None:
        """Show the inputs. Submitting comes back as a click on the prompt's `submits` button."""


class Chat(ABC):
    formats: Sequence[Format]
    """For `send`, `Edits` and `Drafts`, best first. `BadMarkup` moves on to the next."""

    streams: Streams | None = None
    drafts: Drafts | None = None
    edits: Edits | None = None
    typing: Typing | None = None
    uploads: Uploads | None = None
    prompter: Prompter | None = None
    dialogs: Dialogs | None = None

    one_message: bool = False
    """Mail: a run's text, notices, prompts and files go out in a single `send`."""
    holding_after: float | None = None
    """Where a bot must answer within some seconds: after these, one holding message is sent."""
    finds_sends: bool = False
    """`find` sees every message that arrived, so one that it misses is safe to send again."""
    receipt_wait: float = 0
    """How long a `Receipt` with a send's tag may take, where receipts carry tags."""

    @abstractmethod
    def rates(self, operation: Operation) -> Sequence[Rate]: ...

    @abstractmethod
    async def send(self, content: Content, tag: str) -> str:
        """Send a new message and return its id."""

    @abstractmethod
    async def ping(self) -> None:
        """A harmless call to the host that `send` uses, to tell an outage from a lost reply."""

    async def find(self, tag: str, content: Content | None, since: float) -> str | None:
        """The id of our message with this tag (or text), sent after `since`, if it can be seen."""
        return None
