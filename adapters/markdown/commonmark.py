"""Markdown that is safe to hand to any renderer.

Emphasis and escapes stay as the source wrote them, so ordinary text needs no new escapes and a
stream can show bold words before their closing marker has come.
"""

import re
from dataclasses import dataclass
from urllib.parse import quote

from adapters.markdown.dialect import LINE_START
from adapters.markdown.mark import ruler
from adapters.markdown.markup import BREAK, Grid, Markup, Row, Wrap, insert
from adapters.markdown.runs import Block, Run, Span

# Each match ends before a character that is text to us, but might be syntax to another parser.
_SYNTAX = re.compile(
    rf"(?=`|\\(?![^\W_])|&#?\w+;)|(?<=\])(?=[(:])|(?<=\d)(?=\*\d)|^[ \t]*(?:{LINE_START})",
    re.MULTILINE,
)
_MAYBE_SYNTAX = re.compile(r"[`\\\]*&]|\n(?![^\W\d_])")
_IN_LINK = re.compile(r"[\[\]]")
_UNSAFE_IN_ADDRESS = re.compile(r"[\s\x00-\x1f()<>\\`|\"]")
_ROW = Row("| ", " | ", " |")


@dataclass(frozen=True, kw_only=True, eq=False)
class Markdown(Markup):
    max_columns: int = 64
    tags: re.Pattern[str] = re.compile(r"<(?![ =]|(?<=\w<)\w+(?:[,;)]| [^\w\s/>:]))")
    """Each `<` that might begin a tag."""
    extensions: re.Pattern[str] | None = None
    """Characters that the platform's own additions to Markdown give a meaning."""

    keeps_markers = True
    line_break = "  \n"
    rule = "---"

    def text(self, text: str, before: str, run: Run) -> str:
        if run.kind == "escaped":
            written = "&lt;" if run.text == "<" else run.written
            return BREAK + written if text.startswith(BREAK) else written
        whole = before[-1:] + text
        places: set[int] = set()
        if _MAYBE_SYNTAX.search(whole):
            places.update(match.end() for match in _SYNTAX.finditer(whole, 1))
        if run.spans and any(span.style == "link" for span in run.spans):
            places.update(match.start() for match in _IN_LINK.finditer(whole, 1))
        if run.block.kind == "table" and "|" in text:
            places.update(at for at, char in enumerate(whole) if at and char == "|")
        if self.extensions:
            places.update(match.start() for match in self.extensions.finditer(whole, 1))
        text = insert("\\", text, sorted(at - 1 for at in places))
        return self.tags.sub("&lt;", text) if "<" in text else text

    def code(self, text: str, before: str, fence: str) -> str:
        if not fence or "`" not in text:
            return text
        # Only where the fence was chosen before this line came, or a split begins the line.
        closing = re.finditer(rf"\n(?: {{0,3}}| *\t *)(?={fence.strip()})", before + text)
        return insert(
            BREAK,
            text,
            [
                max(0, match.end() - len(before))
                for match in closing
                if match.end() + len(fence.strip()) > len(before)
            ],
        )

    def span(self, span: Span) -> Wrap:
        if span.style == "link":
            address = _UNSAFE_IN_ADDRESS.sub(lambda match: quote(match[0]), span.detail)
            return Wrap("[", f"]({address})")
        if span.style == "code":
            space = " " if len(span.detail) > 1 else ""
            return Wrap(span.detail + space, space + span.detail)
        return Wrap(span.marker, span.marker)

    def heading(self, level: int) -> Wrap:
        return Wrap("#" * level + " ")

    def code_block(self, block: Block) -> Wrap:
        fence = "`" * block.fence
        return Wrap(f"{fence}{block.language}\n", f"\n{fence}")

    def table(self, block: Block) -> tuple[Wrap, Grid]:
        return Wrap(), Grid(_ROW, _ROW, ruler(block.alignments))

    def item(self, number: int | None, previous: Wrap | None, continues: bool) -> Wrap:
        marker = "- "
        if number is not None:
            # Renderers count on from a list's first number; another delimiter begins a new list.
            above = previous.open[-2] if previous else "-"
            marker = f"{number}{above if continues else ')' if above == '.' else '.'} "
        return Wrap(marker, "", " " * len(marker))


EVERY_TAG = re.compile("<")
"""For a platform whose reading of HTML is more lenient than CommonMark's."""

MARKDOWN = Markdown()
