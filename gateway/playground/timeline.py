"""What the inspector shows: webhooks, AG-UI events and platform calls, in the order they came."""

import itertools
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Literal

from ag_ui.core import BaseEvent, RunErrorEvent
from pydantic import JsonValue

from gateway.logs import redact
from gateway.simulators.simulator import Call
from runtime.chat_service import ChatService
from runtime.masking import mask_secrets
from runtime.messages import Json
from runtime.requests import AgentRequest, ChatRequest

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

    def watch(self, service: ChatService) -> None:
        """Record each run's events as the gateway reads them, whatever the agent's protocol."""
        execute_stream = service.execute_stream

        async def recorded(
            request: ChatRequest, requests: Sequence[AgentRequest] | None = None
        ) -> AsyncGenerator[BaseEvent, None]:
            platform = request.caller.platform if request.caller else ""
            self.running[platform] += 1
            try:
                async with aclosing(execute_stream(request, requests)) as events:
                    async for event in events:
                        self._add_event(platform, event)
                        yield event
            finally:
                self.running[platform] -= 1

        service.execute_stream = recorded  # type: ignore[method-assign]

    def _add_event(self, platform: str, event: BaseEvent) -> None:
        detail = event.model_dump(mode="json", by_alias=True, exclude_none=True)
        problem = event.message if isinstance(event, RunErrorEvent) else ""
        self._add(platform, "event", detail.pop("type"), detail, problem)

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
