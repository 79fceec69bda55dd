"""Render an agent's Markdown for a platform, and split it into messages."""

from adapters.markdown.format import Format, Markup, utf8_size, utf16_size
from adapters.markdown.pager import START, Mark, Page, Pager, literal, render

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
