"""Markdown that is still arriving. What can no longer change is drawn once and forgotten."""

from collections.abc import Iterator
from itertools import dropwhile, pairwise
from operator import not_
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table

from gateway.terminal.escapes import harmless

Line = list[Segment]
# An open block is drawn again for each update, so a longer one is cut in two.
_LONGEST_BLOCK = 3000
# Rich would drop HTML and link definitions. This way they stay text.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 50})
    .enable(["strikethrough", "table"])
    .disable("reference")
)


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """With no padding or background, so that it can be copied and its pieces join."""
        code = str(self.text).removesuffix("\n")
        yield Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "table_open": _Table,
    }

    def __init__(self, tokens: list[Token]) -> None:
        # A link's address is written out, so that its label cannot disguise it.
        super().__init__("", hyperlinks=False)
        self.parsed = tokens
        for token in tokens:
            for child in token.children or ():
                if child.type == "softbreak":
                    child.type = "hardbreak"
                elif child.type == "image":
                    child.type, child.content = "text", f"{child.content} ({child.attrs['src']})"
                    child.tag, child.children = "", None


class GrowingMarkdown:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._pieces: list[str] = []
        self._needs_gap = False

    def add(self, text: str) -> None:
        self._pieces.append(text)

    def settled(self, *, final: bool = False) -> list[Line]:
        """The lines that have become final since the last call."""
        source = "".join(self._pieces)
        done, rest, ends_block = (source, "", True) if final else _cut(source)
        self._pieces = [rest]
        if lines := self._draw(done, whole=ends_block):
            self._needs_gap = ends_block
        return lines

    def draft(self) -> list[Line]:
        """The rest, as it looks for now."""
        return self._draw("".join(self._pieces), whole=True)

    def _draw(self, source: str, *, whole: bool) -> list[Line]:
        """Block by block, since the gaps that Rich leaves depend on the neighbours."""
        tokens, lines = _PARSER.parse(harmless(source)), list[Line]()
        starts = [n for n, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
        for start, end in pairwise([*starts, len(tokens)]):
            drawn = self._console.render_lines(_Markdown(tokens[start:end]), pad=False)
            block = list(dropwhile(not_, (list(_cleaned(line)) for line in drawn)))
            while block and not block[-1] and (whole or tokens[start].type != "fence"):
                block.pop()
            lines += [[], *block] if block and (lines or self._needs_gap) else block
        return lines


def _cleaned(line: Line) -> Iterator[Segment]:
    """Without its padding. An entity such as `&#x202e;` has become a character only now."""
    while line and not line[-1].text.strip():
        line = line[:-1]
    for number, segment in enumerate(line, 1):
        text = segment.text.rstrip() if number == len(line) else segment.text
        yield Segment(harmless(text), segment.style)


def _cut(source: str) -> tuple[str, str, bool]:
    """What is final, what is not, and whether the cut falls between two blocks."""
    *lines, unfinished = source.split("\n")
    tokens = _PARSER.parse("".join(f"{line}\n" for line in lines))
    blocks = [token for token in tokens if token.level == 0 and token.map]

    def at(number: int, *reopen: str) -> tuple[str, str]:
        done = "".join(f"{line}\n" for line in lines[:number])
        return done, "\n".join([*reopen, *lines[number:], unfinished])

    start = blocks[-1].map[0] if blocks and blocks[-1].map else 0
    if len(at(start)[1]) <= _LONGEST_BLOCK:
        return *at(start), True
    kind = blocks[-1].type if blocks else ""
    items = [t.map[0] for t in tokens if t.type == "list_item_open" and t.level == 1 and t.map]
    if items and items[-1] > start:
        return *at(items[-1]), False
    # The last whole line stays open, since it may be the one that ends the block.
    header = lines[start : start + {"fence": 1, "table_open": 2}.get(kind, 0)]
    if len(lines) - 1 > start + len(header):
        return *at(len(lines) - 1, *header), False
    if len(unfinished) < _LONGEST_BLOCK:
        return *at(start), True
    end = len(source) - len(unfinished) + (unfinished.rfind(" ") + 1 or len(unfinished))
    reopen = f"{header[0]}\n" if kind == "fence" else ""
    return source[:end], reopen + source[end:], False
