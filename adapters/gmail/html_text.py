"""What a person sees of an HTML mail, as text with `>` before quoted lines.

One pass and no tree, so that neither deep nesting nor long lists cost more than their length.
"""

import re
from collections import Counter
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "template", "title"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre", "table"}
_BLOCKS = {*_PARAGRAPHS, "article", "blockquote", "dd", "div", "dt", "li", "section", "tr"}
_HIDING = re.compile(r"display:none|visibility:hidden|(?<![\w-])opacity:0(?![.\d])")
_MAX_QUOTE_DEPTH = 5
# A start tag: its first thousand names, values and gaps, and whatever it has beyond those.
_TAG = re.compile(r"""(<[a-zA-Z](?>=\s*"[^"]*"|=\s*'[^']*'|[^>=\s/]+|[\s/]+|=){0,1000}+)([^>]*)""")


def html_text(markup: str) -> str:
    reader = _Reader()
    # Python's parser takes a hundred times the size of a tag with endless attributes.
    markup = _TAG.sub(lambda tag: f"{tag[1]} hidden" if tag[2] else tag[1], markup)
    # To a browser `<![if …]>` is a comment, while Python's parser can raise on it. `close` is
    # never called, as it takes quadratic time over unfinished tags: the last tag ends the text.
    reader.feed(re.sub(r"&#\d{9,}", "\ufffd", markup.replace("<![", "<! [")) + "<hr>")
    reader.end_line()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(reader.lines)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._line: list[str] = []
        self._stack: list[str] = []
        self._open: Counter[str] = Counter()
        self._hidden_from: int | None = None
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if tag in ("p", "li", "td", "tr") and self._stack[-1:] == [tag]:
            self.handle_endtag(tag)
        if self._hidden_from is None:
            style = "".join((attributes.get("style") or "").lower().split())
            if not (tag in _UNSEEN or "hidden" in attributes or _HIDING.search(style)):
                self._begin(tag, attributes)
            elif tag not in _VOID:
                self._hidden_from = len(self._stack)
        if tag not in _VOID:
            self._stack.append(tag)
            self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        while self._open[tag]:
            closed = self._stack.pop()
            if self._hidden_from is None:
                self._end(closed)
            elif self._hidden_from == len(self._stack):
                self._hidden_from = None
            self._open[closed] -= 1
            if closed == tag:
                return

    def handle_data(self, data: str) -> None:
        if self._hidden_from is not None:
            return
        first, *rest = data.split("\n") if self._open["pre"] else [data]
        if self._line or first.strip():
            self._line.append(first)
        for line in rest:
            self.end_line(even_if_empty=True)
            self._line.append(line)

    def end_line(self, even_if_empty: bool = False) -> None:
        line = "".join(self._line)
        line = line.rstrip() if self._open["pre"] else " ".join(line.split())
        self._line.clear()
        if line or even_if_empty:
            depth = min(self._open["blockquote"], _MAX_QUOTE_DEPTH)
            self.lines.append(f"{'>' * depth} {line}".rstrip() if depth else line)

    def _begin(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "br" or tag in _BLOCKS:
            self.end_line(even_if_empty=tag == "br")
        if tag == "li":
            self._line.append("- ")
        elif tag in ("td", "th") and self._line:
            self._line.append(" | ")
        elif tag == "a":
            self._link = attributes.get("href") or ""

    def _end(self, tag: str) -> None:
        if tag == "a":
            link, self._link = self._link, ""
            if link.startswith(("https://", "http://")) and self._line[-1:] not in ([], [link]):
                self._line.append(f" ({link})")
        elif tag in _BLOCKS:
            self.end_line()
            if tag in _PARAGRAPHS:
                self.end_line(even_if_empty=True)
