"""Read JSON by path. A field of the wrong shape counts as absent, and costs nothing else."""

import time
from typing import Any

Json = dict[str, Any]


def value_at(node: object, *path: str) -> object:
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return node


def text_at(node: object, *path: str) -> str:
    """Numbers count as text, because ids, sizes and times come as either."""
    value = value_at(node, *path)
    return str(value) if type(value) in (str, int, float) else ""


def number_at(node: object, *path: str) -> int | None:
    digits = text_at(node, *path)
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def objects_at(node: object, *path: str) -> list[Json]:
    value = value_at(node, *path)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def sent_at(item: Json, per_second: int) -> float:
    """An item's `timestamp` in seconds, or the present if it has none."""
    timestamp = number_at(item, "timestamp")
    return timestamp / per_second if timestamp else time.time()
