"""Between a whole reply and the normalized events that spell it."""

from collections.abc import Iterable
from uuid import uuid4

from ag_ui.core import (
    BaseEvent,
    CustomEvent,
    RunErrorEvent,
    RunFinishedEvent,
    RunFinishedInterruptOutcome,
    TextMessageContentEvent,
    TextMessageEndEvent,
    TextMessageStartEvent,
)

from runtime.errors import Failure, RunFailure
from runtime.files import FILE_EVENT
from runtime.requests import AgentReply, AgentRequestFile

Ending = RunFinishedEvent | RunErrorEvent


def error_event(failure: RunFailure) -> RunErrorEvent:
    metadata = {"said": failure.said} if failure.said else None
    return RunErrorEvent(message=str(failure), code=failure.code, metadata=metadata)


def failure_of(event: RunErrorEvent) -> RunFailure:
    said = (event.metadata or {}).get("said", "")
    return RunFailure(Failure(str(event.code)), event.message, said)


def file_event(name: str, mime_type: str, data: str) -> CustomEvent:
    return CustomEvent(name=FILE_EVENT, value={"name": name, "mimeType": mime_type, "data": data})


def events_of(reply: AgentReply) -> list[BaseEvent]:
    message_id = uuid4().hex
    text: list[BaseEvent] = [
        TextMessageStartEvent(message_id=message_id, role="assistant"),
        TextMessageContentEvent(message_id=message_id, delta=reply.text),
        TextMessageEndEvent(message_id=message_id),
    ]
    files = [file_event(file.name, file.mime_type, file.file_data) for file in reply.files]
    return [*(text if reply.text else ()), *files]


def reply_of(events: Iterable[BaseEvent]) -> AgentReply:
    texts: dict[str, list[str]] = {}
    files, result, interrupts = [], None, []
    for event in events:
        match event:
            case TextMessageContentEvent(subagent_run_id=None):
                texts.setdefault(event.message_id, []).append(event.delta)
            case CustomEvent(value=file) if event.name == FILE_EVENT:
                name, mime_type, data = file["name"], file["mimeType"], file["data"]
                files.append(AgentRequestFile(name=name, mime_type=mime_type, file_data=data))
            case RunFinishedEvent(outcome=outcome):
                result = event.result
                if isinstance(outcome, RunFinishedInterruptOutcome):
                    interrupts = outcome.interrupts
    text = "\n\n".join("".join(deltas) for deltas in texts.values())
    return AgentReply(text, tuple(files), result, tuple(interrupts))
