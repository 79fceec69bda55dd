"""Fit plain strings, such as the labels of buttons, into a platform's short fields."""

from bisect import bisect_right
from collections.abc import Callable, Iterable

from adapters.markdown import utf16_size

type Size = Callable[[str], int]


def shorten(text: str, limit: int, size: Size = utf16_size) -> str:
    if size(text) <= limit:
        return text
    # No character is smaller than one unit, so this many are more than enough to search.
    start = text[:limit]
    end = bisect_right(range(len(start)), limit, key=lambda at: size(f"{start[:at]}…"))
    return f"{start[: end - 1]}…"


def distinct_labels(labels: Iterable[str], limit: int, size: Size = utf16_size) -> list[str]:
    """Each on one line. They are numbered if any would otherwise be empty or alike."""
    whole = [" ".join(label.split()) for label in labels]
    short = [shorten(label, limit, size) for label in whole]
    if all(short) and len(set(short)) == len(short):
        return short
    return [shorten(f"{number}. {label}", limit, size) for number, label in enumerate(whole, 1)]
