"""How a platform writes each Markdown element. As it stands, `Markup` writes plain text."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from adapters.markdown.runs import Block, Run, Span, Style

BREAK = "\u200b"
"""Invisible, and ends whatever a platform would recognize."""


class Wrap(NamedTuple):
    open: str = ""
    close: str = ""
    prefix: str = ""
    """For a quote or a list item, what begins each later line."""


class Row(NamedTuple):
    open: str = ""
    between: str = " | "
    close: str = ""


class Grid(NamedTuple):
    """How a table's rows are written."""

    header: Row = Row()
    body: Row = Row()
    ruler: str = ""


NOTHING = Wrap()


@dataclass(frozen=True, kw_only=True, eq=False)
class Markup:
    pings: re.Pattern[str] | None = None
    """Where its group 1 ends, a `BREAK` goes. A match without that group is left alone."""
    pings_in_code: bool = True
    max_columns: int = 0
    """A wider table is written as code."""
    max_depth: int = 8
    """Deeper quotes and lists are indented no further."""
    max_blocks: int = sys.maxsize

    styles: ClassVar[Mapping[Style, Wrap]] = {}
    keeps_markers: ClassVar[bool] = False
    """It is Markdown itself."""
    line_break: ClassVar[str] = "\n"
    bullet: ClassVar[str] = "• "
    rule: ClassVar[str] = "———"

    def escape(self, text: str) -> str:
        return text

    def text(self, text: str, before: str, run: Run) -> str:
        """Text outside code. `before` is the text that it follows, with a newline at the start."""
        return self.escape(text)

    def code(self, text: str, before: str, fence: str) -> str:
        """Text inside code, which `fence` will close if it is a block."""
        return self.escape(text)

    def span(self, span: Span) -> Wrap:
        """A link that gets nothing here has its address written after it."""
        return self.styles.get(span.style, NOTHING)

    def paragraph(self, begins_item: bool) -> Wrap:
        return NOTHING

    def heading(self, level: int) -> Wrap:
        return self.styles.get("strong", NOTHING)

    def code_block(self, block: Block) -> Wrap:
        return NOTHING

    def table(self, block: Block) -> tuple[Wrap, Grid]:
        """Asked only for a table within `max_columns`."""
        return NOTHING, Grid()

    def quote(self, nested: bool) -> Wrap:
        return Wrap("> ", "", "> ")

    def item(self, number: int | None, previous: Wrap | None, continues: bool) -> Wrap:
        """`previous` is the item just above, which is left unclosed if this one `continues` it."""
        marker = self.bullet if number is None else f"{number}. "
        return Wrap(marker, "", " " * len(marker))

    def defuse(self, text: str, before: str) -> str:
        """Break up whatever would notify someone."""
        if self.pings is None:
            return text
        found = (match.end(1) - len(before) for match in self.pings.finditer(before + text))
        return insert(BREAK, text, [at for at in found if 0 <= at < len(text)])


def insert(addition: str, text: str, places: list[int]) -> str:
    if not places:
        return text
    return addition.join(text[a:b] for a, b in zip([0, *places], [*places, None], strict=True))
