"""Render an agent's Markdown for a platform, and split it into messages."""

from adapters.markdown.dialect import literal
from adapters.markdown.format import Format, utf8_size, utf16_size
from adapters.markdown.mark import START, Mark
from adapters.markdown.markup import Markup
from adapters.markdown.pager import Page, Pager, render

__all__ = [
    "START",
    "Format",
    "Mark",
    "Markup",
    "Page",
    "Pager",
    "literal",
    "render",
    "utf8_size",
    "utf16_size",
]
