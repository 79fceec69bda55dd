"""Read each event's JSON as valid Unicode, without holding up the event loop."""

import asyncio
import json
import re
from typing import Any

from pydantic_core import from_json

from runtime.messages import Json, valid_unicode

# The quick parser holds the interpreter throughout, for about 10 ms a megabyte of small values.
_LARGE_BYTES = 500_000
_MANY_VALUES = 20_000
_SURROGATE = re.compile(rb"\\u[dD]")
_RAW = re.compile(rb'\{\s*"type"\s*:\s*"RAW"')


class JsonEvents:
    def __init__(self) -> None:
        self._halves: dict[str, str] = {}

    async def read(self, *batch: bytes) -> list[Json]:
        """An empty dict for what is no event, such as a closing `[DONE]`."""
        return [
            self._read_quickly(data)
            if len(data) <= _LARGE_BYTES
            else await asyncio.to_thread(self._read_large, data)
            for data in batch
        ]

    def _read_large(self, data: bytes) -> Json:
        if _RAW.match(data):
            return {}
        # A file is one long string, which the quick parser reads in less time and memory.
        return self._read_gently(data) if _has_many_values(data) else self._read_quickly(data)

    def _read_quickly(self, data: bytes) -> Json:
        try:
            event = from_json(data, cache_strings="keys")
        except ValueError:
            return self._read_gently(data)
        return event if isinstance(event, dict) else {}

    def _read_gently(self, data: bytes) -> Json:
        """Also takes the halves of an emoji, since JavaScript servers cut strings anywhere."""
        if not data.lstrip().startswith(b"{"):
            return {}
        try:
            # Each call back into Python is a moment at which the event loop's thread may run.
            event = json.loads(
                data.decode(errors="replace"),
                object_hook=lambda each: each,
                parse_float=lambda text: float(text),
            )
            self._join_halves(event)
            mended: Json = _mended(event) if _SURROGATE.search(data) else event
        except ValueError, RecursionError:
            return {"type": "RUN_ERROR", "message": "an event that is not valid JSON"}
        return mended

    def _join_halves(self, event: Json) -> None:
        if isinstance(delta := event.get("delta"), str):
            stream = str(event.get("type"))
            delta = self._halves.pop(stream, "") + delta
            if "\ud800" <= delta[-1:] <= "\udbff":
                delta, self._halves[stream] = delta[:-1], delta[-1]
            event["delta"] = delta


def _has_many_values(data: bytes) -> bool:
    """By its commas. `count` would take a millisecond for each megabyte of a file."""
    at = 0
    return all((at := data.find(b",", at) + 1) for _ in range(_MANY_VALUES))


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return valid_unicode(value)
    if isinstance(value, dict):
        return {valid_unicode(key): _mended(each) for key, each in value.items()}
    return [_mended(each) for each in value] if isinstance(value, list) else value
