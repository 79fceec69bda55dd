"""A platform's way of writing text, and how much of it fits in a message."""

from collections.abc import Callable
from dataclasses import dataclass

from adapters.markdown.markup import Markup


def utf8_size(text: str) -> int:
    return len(text.encode())


def utf16_size(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@dataclass(frozen=True, slots=True)
class Format:
    markup: Markup
    limit: int
    size: Callable[[str], int]
    """Measures rendered text in the unit of `limit`."""
