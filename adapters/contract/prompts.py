"""The one prompt model. The gateway decides what it says; an adapter only draws it.

Every string here is plain text, to be escaped for the platform. Tokens and ids are short ASCII.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    """May be longer than the platform allows: shorten it, and keep the labels distinct."""
    token: str
    """At most 64 bytes. Comes back as `Click.token`."""
    style: Literal["default", "primary", "danger"] = "default"
    submits: bool = False
    """Sends the prompt's inputs with it. Other buttons must work while inputs are empty."""


@dataclass(frozen=True, slots=True)
class Choice:
    id: str
    label: str


@dataclass(frozen=True, slots=True)
class Input:
    """One form field. A yes-or-no field arrives as a `choice` between the two."""

    id: str
    label: str
    kind: Literal["text", "number", "choice", "choices"]
    hint: str = ""
    choices: tuple[Choice, ...] = ()
    required: bool = False
    default: tuple[str, ...] = ()
    """The text, or the ids of the choices, to start with."""
    whole: bool = False
    minimum: float | None = None
    maximum: float | None = None
    """For numbers. A platform that checks these itself keeps a refused form open."""


@dataclass(frozen=True, slots=True)
class Prompt:
    title: str
    body: str = ""
    code: str = ""
    """Shown preformatted below the body: a tool's arguments."""
    buttons: tuple[Button, ...] = ()
    inputs: tuple[Input, ...] = ()
    """Only for a `Prompter` that declares `forms`."""
    hint: str = ""
    """A last, quiet line that says how to answer by typing."""
    lead: str = ""
    """The answer that comes before it, for a `Prompter` that `takes_lead`. This alone is not plain
    text: it is already rendered in the chat's first format."""

    @property
    def text(self) -> str:
        """All its words, for platforms and notifications that take nothing richer."""
        return "\n\n".join(filter(None, (self.lead, self.title, self.body, self.code, self.hint)))
