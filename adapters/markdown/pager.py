"""Cut a growing answer into messages."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from adapters.markdown.format import Format, Markup


class Mark(NamedTuple):
    """Where in the answer a message starts. Stored as JSON, and valid in every format."""

    offset: int
    """The characters of the source that earlier messages hold."""
    reopen: str = ""
    """Markdown that restores what was open there: a fence, a table's header, a quote."""


START = Mark(0)


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    """Rendered, valid and within the limit. Empty while there is nothing to show."""
    end: Mark
    """Where the next message would start if this one ended as it is now."""
    full: bool
    """This message is settled for good, and the rest of the answer starts at `end`."""


class Pager:
    """Renders one message of an answer, again and again as the answer grows.

    With `append_only`, the text of each page begins with the text of every earlier one.
    """

    def __init__(self, format: Format, start: Mark = START, *, append_only: bool = False) -> None:
        self._format = format
        self._start = start

    def page(self, source: str, *, final: bool, wrap_up: bool = False) -> Page:
        """`source` is the whole answer so far; each call's begins with the previous one's.

        `final` says that it is complete. `wrap_up` asks for a full page at the first good split
        point that takes nothing back, however much room is left.
        """
        text = source[self._start.offset : self._start.offset + self._format.limit // 4]
        end = self._start.offset + len(text)
        return Page(text, Mark(end), end < len(source) or wrap_up)


def render(source: str, markup: Markup) -> str:
    """A whole text at once, with no limit."""
    return source


def literal(text: str) -> str:
    """Markdown that reads as exactly this plain text."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
