"""Turn the events of the Markdown parser into runs."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from pyromark import Markdown, Options

from adapters.markdown.runs import Block, Container, Run, Span, Style, width

_MARKDOWN = Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
_BEGINS_CHARACTER = bytes(byte & 0xC0 != 0x80 for byte in range(256))
_STYLES: dict[str, tuple[Style, int]] = {
    "Strong": ("strong", 2),
    "Emphasis": ("emphasis", 1),
    "Strikethrough": ("strike", 2),
}
_QUOTE = Container("> ")
_WIDEST_COLUMN = 40
_LONGEST_FENCE = 10

_ITEM = re.compile(r"[\s>]*?([-+*]|(\d+)[.)])([ \t]*)(\S?)")
_HASHES = re.compile(r"#{1,6}(?!\S)")
_FENCE = re.compile(r"(`+|~+)[ \t]*([A-Za-z0-9_+#.-]{1,30}(?!\S)|)([^\r\n]*)")
_BACKTICKS = re.compile(r"`+")
_CODE_LINE = re.compile(r"(?:\A|\n[ \t>]*)([^\r\n]*)")
_BLANK_LINE = re.compile(r"\n[ \t\r>]*\n")
_SAFE_LINK = re.compile(r"https?://\S|mailto:\S", re.IGNORECASE)


def parse(source: str, disguised: str) -> list[Run]:
    """Where `disguised` goes on past `source`, it holds closing markers that we only suppose."""
    events: Iterable[tuple[Any, Any]] = _MARKDOWN.events_with_range(disguised)
    if disguised.isascii():
        return _Parse(source, disguised).read((e, at["start"], at["end"]) for e, at in events)
    index = [0, *accumulate(disguised.encode().translate(_BEGINS_CHARACTER))]
    located = ((event, index[at["start"]], index[at["end"]]) for event, at in events)
    return _Parse(source, disguised).read(located)


class _Parse:
    def __init__(self, source: str, disguised: str) -> None:
        self.known = len(source)
        self.source = source + disguised[len(source) :]
        self.disguised = disguised
        self.runs: list[Run] = []
        self.containers: tuple[Container, ...] = ()
        self.shared = 0
        self.numbers: list[tuple[int, str] | None] = []  # each list's last number, and as written
        self.block: Block | None = None
        self.spans: tuple[Span, ...] = ()
        self.opened: list[tuple[tuple[Span, ...], int, str]] = []  # spans, runs before, address
        self.gap = ""
        self.column = 0
        self.in_header = False
        self.position = 0  # the end of the last inline element or cell

    def read(self, events: Iterable[tuple[Any, int, int]]) -> list[Run]:
        source = self.source
        since = until = 0  # adjacent text events make one run
        for event, start, end in events:
            name, value = _unpack(event)
            special = None
            if name == "Text":
                special = self.special(value, start, end, max(until, self.position))
                if special is None and start == until > since:
                    until = end
                    continue
            if until > since:
                self.text(since, until)
                since = until
            if name == "Start" or name == "End":
                tag, detail = _unpack(value)
                (self.start if name == "Start" else self.end)(tag, detail, start, end)
            elif special is not None:
                if start == end:  # what is left of a tab
                    self.gap += value
                elif source[start - 1] == "\\" and special[0] == "\\":
                    self.add("escaped", start - 1, start + 1, source[start]).written = special
                    since, until = start + 1, end
                else:
                    self.add("escaped", start, end, value).written = special
            elif name == "Code":
                self.code(start, end)
            elif name == "SoftBreak" or name == "HardBreak":
                self.gap, self.position = "\n", end
            elif name == "Rule":
                self.begin("rule", start)
                self.add("empty", start, start + len(source[start:end].rstrip()), "")
                self.block = None
            else:
                since, until = start, end
        return self.runs

    def special(self, value: str, start: int, end: int, consumed: int) -> str | None:
        """How the source spells a text event that begins with an escape or is an entity."""
        if start == end:
            return ""
        if start > consumed and self.source[start - 1] == "\\":
            return self.source[start - 1 : start + 1]
        if self.source[start] == "&" and value != self.disguised[start:end]:
            return self.source[start:end]
        return None

    def begin(self, kind: Any, start: int) -> Block:
        self.block = Block(kind, start, self.containers, self.shared)
        self.gap, self.column = "", 0
        return self.block

    def add(self, kind: Any, start: int, end: int, text: str) -> Run:
        block = self.block or self.begin("paragraph", start)
        last = self.runs[-1] if self.runs else None
        first = last is None or last.block is not block
        if first:
            self.shared = len(self.containers)
            block.spaced = bool(last and _BLANK_LINE.search(self.source, last.end, block.start + 1))
        spans = self.spans
        run = Run(kind, start, end, text, self.gap, block, first, spans, len(spans), self.column)
        if self.in_header:
            run.in_header = True
            block.header.append(run)
        self.runs.append(run)
        self.gap, self.position = "", end
        return run

    def text(self, start: int, end: int) -> None:
        whole = self.source[start:end]
        text = whole.strip()
        if not text:
            self.gap += whole
        else:
            lead = whole.index(text[0])
            self.gap += whole[:lead]
            in_code = self.block is not None and self.block.kind == "code"
            self.add("code" if in_code else "text", start + lead, start + lead + len(text), text)
            self.gap = whole[lead + len(text) :]
        self.position = end

    def code(self, start: int, end: int) -> None:
        whole = self.source[start:end]
        ticks = len(whole) - len(whole.lstrip("`"))
        inner, start = whole[ticks:-ticks], start + ticks
        if inner[0] == inner[-1] == " " and inner.strip():
            inner, start = inner[1:-1], start + 1
        self.open(Span("code", "`" * ticks, "`" * (_most_backticks(inner) + 1)))
        for line in _CODE_LINE.finditer(inner):
            if line.start():
                self.gap = " "
            if line[1]:
                self.add("code", start + line.start(1), start + line.end(1), line[1])
        self.close(end)

    def open(self, span: Span | None, address: str = "") -> None:
        self.opened.append((self.spans, len(self.runs), address))
        if span and all(span.style != outer.style for outer in self.spans):
            self.spans += (span,)

    def close(self, end: int) -> None:
        self.spans, before, _ = self.opened.pop()
        self.position = end
        if len(self.runs) > before and end <= self.known:
            self.runs[-1].end, self.runs[-1].staying = end, len(self.spans)

    def close_link(self, start: int, end: int) -> None:
        outer, before, address = self.opened[-1]
        linked = len(self.spans) > len(outer)
        label = "".join(run.text for run in self.runs[before:])
        target = self.source.find("](", max(self.position, start), end) + 1
        if target and not label and (at := self.source.find(address, target, end)) > 0 and address:
            self.add("text", at, at + len(address), label := address)
        self.close(end)
        if target and address and label not in (address, address.removeprefix("mailto:")):
            if label:
                self.runs[-1].end = target
            self.gap = " "
            text = self.source[target:end].replace("\r", " ").replace("\n", " ")
            self.add("target" if linked and label else "text", target, end, text)

    def start(self, tag: str, detail: Any, start: int, end: int) -> None:
        if tag in _STYLES:
            style, length = _STYLES[tag]
            self.open(Span(style, self.source[start : start + length]))
        elif tag == "Link" or tag == "Image":
            address = detail["dest_url"]
            marker = "<" if self.source[start] == "<" else "["
            self.open(Span("link", marker, address) if _SAFE_LINK.match(address) else None, address)
        elif tag == "TableCell":
            self.column += 1
            self.gap = self.gap if self.gap == "\n" else ""
        elif tag == "TableHead" or tag == "TableRow":
            self.column, self.in_header = -1, tag == "TableHead"
            self.gap = "\n"
        elif tag == "Heading" and (hashes := _HASHES.match(self.source, start)):
            self.begin("heading", start).opener = hashes[0] + " "
        elif tag == "CodeBlock":
            self.code_block(start, end, fenced=detail != "Indented")
        elif tag == "Table":
            block = self.begin("table", start)
            block.alignments, block.widths = detail, [1] * len(detail)
        else:
            self.block = None
            if tag == "BlockQuote":
                self.containers += (_QUOTE,)
            elif tag == "List":
                self.numbers.append(None)
            elif tag == "Item":
                self.containers += (self.item(start),)

    def end(self, tag: str, detail: Any, start: int, end: int) -> None:
        if tag in _STYLES:
            self.close(end)
        elif tag == "Link" or tag == "Image":
            self.close_link(start, end)
        elif tag == "TableCell":
            self.measure_cell(start)
            self.position = end
        elif tag == "TableRow":
            # The parser drops cells past the header's count; they join the last one.
            rest = self.source[self.position : end].rstrip("| \t\r\n")
            if rest:
                self.gap = self.gap or " "
                self.text(self.position, self.position + len(rest))
        elif tag == "TableHead" and self.block:
            self.block.opener = self.source[start:end].rstrip()
            line_end = self.source.find("\n", end)
            self.gap, self.column = "\n", 0
            self.add("ruler", end, line_end if line_end >= 0 else len(self.source), "")
            self.in_header = False
        else:
            self.block = None
            if tag == "Item" and self.shared < len(self.containers):
                marker = start + len(self.source[start:end].rstrip())
                self.add("empty", start, marker, "")
                self.block = None
            if tag == "Item" or tag == "BlockQuote":
                self.containers = self.containers[:-1]
                self.shared = min(self.shared, len(self.containers))
            elif tag == "List":
                self.numbers.pop()

    def code_block(self, start: int, end: int, *, fenced: bool) -> None:
        block = self.begin("code", start)
        if fenced and (fence := _FENCE.search(self.source, start)):
            marker, block.language, rest = fence.groups()
            block.opener = " " * self.indent(fence.start()) + marker + block.language
            block.fence = len(marker) if marker[0] == "`" else 3
            start = fence.start(3)
            if rest.strip():  # what follows the language is code too, and not to be dropped
                self.text(fence.end() - len(rest.lstrip()), fence.end())
                self.gap = "\n"
        content = self.source[start:end].rstrip().rstrip("`" if fenced else "")
        block.fence = min(max(block.fence, _most_backticks(content) + 1), _LONGEST_FENCE)

    def measure_cell(self, start: int) -> None:
        used = 0
        for run in reversed(self.runs):
            if run.start < start:
                break
            used += width(run.text) + (run.gap == " ")
        if self.block and self.block.widths[self.column] < used:
            self.block.widths[self.column] = min(used, _WIDEST_COLUMN)

    def item(self, start: int) -> Container:
        found = _ITEM.search(self.source, start)
        assert found
        marker, digits, spaces, content = found.groups()
        spaces = spaces.expandtabs(4 - len(marker) % 4)
        if not content or len(spaces) > 4:
            spaces = " "
        number = None
        if digits:
            number, last = int(digits), self.numbers[-1]
            if last and number == 1 and last[1] != "2":  # "1." throughout, but no countdown
                number = last[0] + 1
            self.numbers[-1] = number, digits
        return Container(" " * self.indent(found.start(1)) + marker + spaces, number)

    def indent(self, at: int) -> int:
        """The spaces before a marker, beyond those that its containers take."""
        before = self.source[self.source.rfind("\n", 0, at) + 1 : at].expandtabs(4)
        if not before:
            return 0
        spaces = len(before.rpartition(">")[2])
        for container in reversed(self.containers):
            spaces -= 1 if container.is_quote else len(container.marker)
            if container.is_quote:
                break
        return max(0, min(spaces, 3))


def _unpack(event: Any) -> tuple[str, Any]:
    return (event, None) if type(event) is str else event.popitem()


def _most_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
