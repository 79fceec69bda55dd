"""Parsed Markdown as a flat list of runs, each of which knows all that is open around it."""

import unicodedata
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Style = Literal["strong", "emphasis", "strike", "code", "link"]


class Span(NamedTuple):
    style: Style
    marker: str
    """What opens it in the source."""
    detail: str = ""
    """A link's address, or backticks enough to enclose a code span."""


class Container(NamedTuple):
    """A quote or a list item."""

    marker: str
    """As in the source, with the spaces that set how far its content is indented."""
    number: int | None = None

    @property
    def is_quote(self) -> bool:
        return self.marker == "> "


@dataclass(slots=True)
class Block:
    kind: Literal["paragraph", "heading", "code", "table", "rule"]
    start: int
    containers: tuple[Container, ...]
    shared: int
    """How many of the containers also hold the block before."""
    spaced: bool = False
    """A blank line comes before it."""
    opener: str = ""
    """Its source before the content: a heading's hashes, a fence, a table's header line."""
    language: str = ""
    fence: int = 3
    """How many backticks enclose it safely."""
    alignments: tuple[str, ...] = ()
    widths: list[int] = field(default_factory=list)
    header: list[Run] = field(default_factory=list)


@dataclass(slots=True)
class Run:
    """A stretch of text in one style. Only text, code and targets can be cut inside."""

    kind: Literal["text", "code", "escaped", "target", "ruler", "empty"]
    """A target is the address after a link's label; a ruler is the line under a table's header."""
    start: int
    end: int
    """Past the markers that close here."""
    text: str
    gap: str
    """The white space between the run before and this one."""
    block: Block
    first: bool
    """It begins its block."""
    spans: tuple[Span, ...]
    staying: int
    """How many of the spans are still open after it."""
    column: int = 0
    in_header: bool = False
    written: str = ""
    """How the source spells an escaped character."""
    line: str = ""
    """Its source line so far, where that may yet turn out to be a table's header."""

    @property
    def divisible(self) -> bool:
        return self.kind in ("text", "code", "target")

    def head(self, length: int) -> Run:
        """The first characters, without white space at their end."""
        return self if length >= len(self.text) else self.split(length)[0]

    def split(self, length: int) -> tuple[Run, Run]:
        """The white space at the cut becomes the second one's gap."""
        text = self.text[:length].rstrip()
        rest = self.text[len(text) :].lstrip()
        gap = self.text[len(text) : len(self.text) - len(rest)]
        kind, block, spans, cut = self.kind, self.block, self.spans, self.start + len(text)
        cell = self.column, self.in_header
        return (
            Run(kind, self.start, cut, text, self.gap, block, self.first, spans, len(spans), *cell),
            Run(
                kind, cut + len(gap), self.end, rest, gap, block, False, spans, self.staying, *cell
            ),
        )


def cluster_start(text: str, index: int) -> int:
    """The nearest place at or before `index` that is not inside one visible character."""
    at = index
    while 0 < at < len(text) and (_extends(text[at]) or text[at - 1] == "\u200d"):
        at -= 1
    flags = at
    while flags > 0 and at < len(text) and _is_flag(text[at]) and _is_flag(text[flags - 1]):
        flags -= 1
    return at - (at - flags) % 2


def _extends(char: str) -> bool:
    return (
        unicodedata.category(char)[0] == "M"
        or char == "\u200d"
        or "\U0001f3fb" <= char <= "\U0001f3ff"  # skin tones
        or "\U000e0020" <= char <= "\U000e007f"  # tags of regional flags
    )


def _is_flag(char: str) -> bool:
    return "\U0001f1e6" <= char <= "\U0001f1ff"


def width(text: str) -> int:
    """Columns taken in a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not _extends(c))
