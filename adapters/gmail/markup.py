"""How text is written in a mail's HTML part. Styles are inline, as mail clients need them."""

import re

from adapters.markdown.markup import NOTHING, Grid, Row, Wrap
from adapters.markdown.runs import Block, Run
from adapters.markdown.tagged import Tagged, tag

_GRID = Grid(Row("<tr><th>", "</th><th>", "</th></tr>"), Row("<tr><td>", "</td><td>", "</td></tr>"))
_COLLAPSING_SPACE = re.compile(r"\A \Z| (?= )")


class _Html(Tagged):
    line_break = "<br>\n"
    rule = "<hr>"

    def text(self, text: str, before: str, run: Run) -> str:
        return _COLLAPSING_SPACE.sub("&nbsp;", self.escape(text))

    def paragraph(self, begins_item: bool) -> Wrap:
        return NOTHING if begins_item else tag("p")

    def heading(self, level: int) -> Wrap:
        return tag(f"h{level}")

    def code_block(self, block: Block) -> Wrap:
        return Wrap('<pre style="white-space:pre-wrap"><code>', "</code></pre>")

    def table(self, block: Block) -> tuple[Wrap, Grid]:
        return tag("table", 'border="1" cellpadding="4" style="border-collapse:collapse"'), _GRID

    def quote(self, nested: bool) -> Wrap:
        return tag(
            "blockquote", 'style="margin-left:0;padding-left:1em;border-left:2px solid #ccc"'
        )

    def item(self, number: int | None, previous: Wrap | None, continues: bool) -> Wrap:
        name = "ul" if number is None else "ol"
        start = "" if number in (None, 1) else f' start="{number}"'
        return Wrap("</li><li>" if continues else f"<{name}{start}><li>", f"</li></{name}>")


HTML = _Html(max_columns=64)
