"""A chat as a person would see it, in the same terms for every platform."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from gateway.simulators.display import plain_html, visible_text


@dataclass(frozen=True)
class Person:
    id: str
    """The id by which an allow list names them."""
    name: str
    insider: bool = True
    is_bot: bool = False


@dataclass(frozen=True)
class Upload:
    name: str
    mime_type: str
    data: bytes = field(repr=False)


@dataclass
class ShownButton:
    label: str
    data: Any = field(default=None, repr=False)
    """What the platform sends back when it is pressed."""
    style: str = ""


@dataclass
class ShownInput:
    label: str
    kind: Literal["text", "number", "choice", "choices"]
    choices: list[str] = field(default_factory=list)
    required: bool = False
    default: list[str] = field(default_factory=list)
    data: Any = field(default=None, repr=False)


@dataclass
class Task:
    """A task card or a status line, where the platform draws these itself."""

    title: str
    status: Literal["running", "done", "failed"]
    details: str = ""


@dataclass
class Shown:
    """One message. Simulators change it in place, and add to `versions` through `write`."""

    id: str
    author: Person | None
    """None for the bot."""
    body: str = ""
    """As it was sent, in the platform's markup."""
    display: Callable[[str], str] = field(default=plain_html, repr=False)
    """Turns the body into safe HTML, as the platform would draw it."""
    files: list[Upload] = field(default_factory=list)
    buttons: list[ShownButton] = field(default_factory=list)
    inputs: list[ShownInput] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)
    streaming: bool = False
    """An open stream, or a draft."""
    edits: int = 0
    only_for: Person | None = None
    """An ephemeral message, a toast or a dialog."""
    versions: list[tuple[float, str]] = field(default_factory=list, repr=False)
    """Each body that it has had, with the time."""

    def write(self, body: str) -> None:
        self.body = body
        self.versions.append((time.time(), body))

    def button(self, label: str) -> ShownButton:
        for button in self.buttons:
            if button.label == label:
                return button
        raise LookupError(f"no button {label!r} among {[each.label for each in self.buttons]}")

    @property
    def html(self) -> str:
        return self.display(self.body)

    @property
    def text(self) -> str:
        return visible_text(self.html)


@dataclass(eq=False)
class Room:
    """One conversation: a direct chat, a group, or a thread."""

    id: str
    group: bool
    person: Person
    """Who speaks when no one else is named."""
    messages: list[Shown] = field(default_factory=list)
    """Oldest first, without deleted ones."""
    typing_until: float = 0
    """When the typing sign or busy status lapses."""
    pings: list[str] = field(default_factory=list)
    """Everyone whom the bot's text has notified, and every address that it had fetched."""
    deleted: int = 0

    @property
    def typing(self) -> bool:
        return time.time() < self.typing_until

    @property
    def answers(self) -> list[Shown]:
        """The bot's messages that everyone sees."""
        return [each for each in self.messages if not each.author and not each.only_for]

    @property
    def text(self) -> str:
        """All that the bot has said."""
        return "\n".join(each.text for each in self.answers)
