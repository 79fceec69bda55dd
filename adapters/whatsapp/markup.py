"""How text is written for WhatsApp, which has no headings, tables, link labels or escapes."""

from collections.abc import Mapping
from typing import ClassVar

from adapters.markdown.markup import BREAK, NOTHING, Markup, Wrap
from adapters.markdown.runs import Block, Run, Style


class _WhatsApp(Markup):
    styles: ClassVar[Mapping[Style, Wrap]] = {
        "strong": Wrap("*", "*"),
        "emphasis": Wrap("_", "_"),
        "strike": Wrap("~", "~"),
        "code": Wrap("`", "`"),
    }
    bullet = "- "

    def text(self, text: str, before: str, run: Run) -> str:
        would_open_a_style = run.kind == "escaped" and text in "*_~" and not before[-1].isalnum()
        return text + BREAK if would_open_a_style else text

    def code(self, text: str, before: str, fence: str) -> str:
        return text.replace("```", f"`{BREAK}`{BREAK}`") if fence else text

    def code_block(self, block: Block) -> Wrap:
        return Wrap("```\n", "\n```")

    def quote(self, nested: bool) -> Wrap:
        return NOTHING if nested else super().quote(nested)


WHATSAPP = _WhatsApp()
