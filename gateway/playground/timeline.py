"""What the inspector shows: webhooks, AG-UI events and platform calls, in the order they came."""

import itertools
import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import Literal

from pydantic import JsonValue

from gateway.logs import redact
from gateway.simulators.simulator import Call
from runtime.masking import mask_secrets
from runtime.messages import Json

_KEPT = 3000
_LONGEST_STRING = 1000
_MOST_ITEMS = 50


class Timeline:
    def __init__(self) -> None:
        self.running: Counter[str] = Counter()
        """The agent's open runs, by platform."""
        self.last_write = time.monotonic()
        """When a person or the bot last changed a chat."""
        self._entries: deque[Json] = deque(maxlen=_KEPT)
        self._numbers = itertools.count(1)

    def after(self, number: int) -> list[Json]:
        newer = itertools.takewhile(lambda entry: entry["number"] > number, reversed(self._entries))
        return list(newer)[::-1]

    def add_webhook(self, platform: str, name: str, detail: Json) -> None:
        self.last_write = time.monotonic()
        self._add(platform, "webhook", name, detail)

    def add_call(self, platform: str, call: Call) -> None:
        if call.writes:
            self.last_write = time.monotonic()
        self._add(platform, "call", call.name, call.arguments, call.refusal)

    def add_event(self, platform: str, event: Json) -> None:
        """As the agent sent it, so any field may be missing or malformed."""
        detail = dict(event)
        name = str(detail.pop("type", "(no type)"))
        problem = str(detail.get("message", name)) if name == "RUN_ERROR" else ""
        self._add(platform, "event", name, detail, problem)

    def _add(
        self,
        platform: str,
        kind: Literal["webhook", "event", "call"],
        name: str,
        detail: Mapping[str, object],
        problem: str = "",
    ) -> None:
        shown = mask_secrets(_excerpt({"name": name, "detail": detail, "problem": problem}))
        assert isinstance(shown, dict)
        place = {"number": next(self._numbers), "at": time.time()}
        self._entries.append({**place, "platform": platform, "kind": kind, **shown})


def _excerpt(value: object) -> JsonValue:
    """As JSON, without the settings' secrets, and short enough to read."""
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case None | bool() | int() | float():
            return value
        case str():
            text = redact(value)
            more = len(text) - _LONGEST_STRING
            return f"{text[:_LONGEST_STRING]}… ({more:,} more characters)" if more > 0 else text
        case Mapping():
            return {str(key): _excerpt(each) for key, each in value.items()}
        case list() | tuple():
            more = len(value) - _MOST_ITEMS
            return [*map(_excerpt, value[:_MOST_ITEMS]), *([f"… ({more} more)"] * (more > 0))]
    return "(a file)"
