"""JSON that may hold files, which one call would encode while the event loop stood still."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import to_json

_STEP = 2**20
# A longer list is data, not files, and looking through it would cost more than encoding it.
_LONGEST_LIST = 1000


def is_bulky(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(is_bulky, value.values()))
    if isinstance(value, list):
        return len(value) <= _LONGEST_LIST and any(map(is_bulky, value))
    return isinstance(value, str) and len(value) > _STEP


def json_pieces(value: Any, encode: Callable[[Any], bytes] = to_json) -> Iterator[bytes]:
    """Joined, they are `encode(value)`."""
    if not is_bulky(value):
        yield encode(value)
    elif isinstance(value, str):
        yield b'"'
        for start in range(0, len(value), _STEP):
            yield encode(value[start : start + _STEP])[1:-1]
        yield b'"'
    elif isinstance(value, dict):
        for index, (key, each) in enumerate(value.items()):
            yield (b"," if index else b"{") + encode(str(key)) + b":"
            yield from json_pieces(each, encode)
        yield b"}"
    else:
        for index, each in enumerate(value):
            yield b"," if index else b"["
            yield from json_pieces(each, encode)
        yield b"]"
