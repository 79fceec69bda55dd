"""What API clients see of a run's events."""

from collections.abc import Iterable
from typing import Any

from ag_ui import core as ag

from runtime.files import FILE_EVENT

_FAILED_CALL = "ERROR: The tool call failed, or was not allowed."
# By the event that opens something: the event that closes it, and the field that names it.
_CLOSED_BY: dict[type[ag.BaseEvent], tuple[type[ag.BaseEvent], str]] = {
    ag.TextMessageStartEvent: (ag.TextMessageEndEvent, "message_id"),
    ag.ToolCallStartEvent: (ag.ToolCallEndEvent, "tool_call_id"),
    ag.StepStartedEvent: (ag.StepFinishedEvent, "step_name"),
    ag.ReasoningStartEvent: (ag.ReasoningEndEvent, "message_id"),
    ag.ReasoningMessageStartEvent: (ag.ReasoningMessageEndEvent, "message_id"),
    ag.SubagentStartedEvent: (ag.SubagentFinishedEvent, "subagent_run_id"),
}
_CLOSES = dict(_CLOSED_BY.values()) | {ag.SubagentErrorEvent: "subagent_run_id"}


class Shown:
    """No exception text, no files past the limit, and reasoning only for those who ask."""

    def __init__(self, max_file_bytes: int, *, reasoning: bool) -> None:
        self._file_room = max_file_bytes
        self._reasoning = reasoning

    def __call__(self, event: ag.BaseEvent) -> ag.BaseEvent | None:
        match event:
            case ag.TextMessageContentEvent():
                return event
            case ag.ToolCallResultEvent(metadata={"failed": True}):
                names = event.model_dump(include={"message_id", "tool_call_id", "subagent_run_id"})
                return ag.ToolCallResultEvent(
                    **names, content=_FAILED_CALL, metadata={"failed": True}
                )
            case ag.SubagentErrorEvent():
                return event.model_copy(update={"message": "The sub-agent failed."})
            case ag.CustomEvent(value=file) if event.name == FILE_EVENT:
                if (size := len(file["data"]) * 3 // 4) > self._file_room:
                    warning = f"The file {file['name']} is too large, and was left out."
                    return ag.CustomEvent(name="WARNING", value={"message": warning})
                self._file_room -= size
            case ag.RunStartedEvent() | ag.ReasoningEncryptedValueEvent():
                return None
        return event if self._reasoning or not event.type.value.startswith("REASONING") else None


def closings(events: Iterable[ag.BaseEvent]) -> list[ag.BaseEvent]:
    """The events that close what `events` leave open, the innermost first."""
    still_open: dict[tuple[type[ag.BaseEvent], str], ag.BaseEvent] = {}
    for event in events:
        kind = type(event)
        if closed_by := _CLOSED_BY.get(kind):
            closer, key = closed_by
            names: dict[str, Any] = event.model_dump(include={key, "subagent_run_id"})
            still_open[closer, getattr(event, key)] = closer(**names)
        elif kind in _CLOSES:
            closer = ag.SubagentFinishedEvent if kind is ag.SubagentErrorEvent else kind
            still_open.pop((closer, getattr(event, _CLOSES[kind])), None)
    return list(reversed(still_open.values()))
