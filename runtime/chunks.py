"""Expand AG-UI's chunk events into the start, content and end that they stand for."""

from uuid import uuid4

from runtime.messages import Json

# The key of its id, then the events for its start, its deltas and its end.
KINDS = {
    "TEXT_MESSAGE_CHUNK": (
        "messageId",
        "TEXT_MESSAGE_START",
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_END",
    ),
    "TOOL_CALL_CHUNK": ("toolCallId", "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"),
    "REASONING_MESSAGE_CHUNK": (
        "messageId",
        "REASONING_MESSAGE_START",
        "REASONING_MESSAGE_CONTENT",
        "REASONING_MESSAGE_END",
    ),
}
_LEAVE_OPEN = ("RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA", "REASONING_ENCRYPTED_VALUE")


class Chunks:
    def __init__(self) -> None:
        self.open_kind = ""
        self._names: Json = {}

    def expand(self, event: Json) -> list[Json]:
        kind = event.get("type")
        if kind not in KINDS:
            return [event] if kind in _LEAVE_OPEN else [*self._end(), event]
        key, start, content, _ = KINDS[kind]
        events = []
        if kind != self.open_kind or event.get(key) not in (None, self._names[key]):
            events = self._end()
            self.open_kind = kind
            self._names = {
                key: event.get(key) or uuid4().hex,
                "subagentRunId": event.get("subagentRunId"),
            }
            details = {name: value for name, value in event.items() if name != "delta"}
            events.append(details | self._names | {"type": start})
        if event.get("delta"):
            events.append({"type": content, "delta": event["delta"], **self._names})
        return events

    def _end(self) -> list[Json]:
        kind, self.open_kind = self.open_kind, ""
        return [{"type": KINDS[kind][3], **self._names}] if kind else []
