"""The events of one call's runs, as the result of a tool."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

import mcp_types as types
from ag_ui import core as ag

from gateway.api.errors import Refusal
from gateway.api.mcp_a2a import described, warnings_in
from gateway.store.api_runs import ApiRun
from runtime.approvals import Asked
from runtime.events import reply_of
from runtime.messages import Json
from runtime.requests import AgentRequestFile

_FILES = "threadline://files/"
# Of base64. The SDK's client drops an event over 1 MiB, and the answer would go with it.
_INLINE_CHARACTERS = 500_000
_HOW_TO_ANSWER = (
    "The agent is waiting. Put these questions to the user, and never answer for them. "
    "Then call this tool again with session_id, and with their answers in `answers`, by id."
)


@dataclass(frozen=True, slots=True)
class Ended:
    run: ApiRun
    events: Sequence[ag.BaseEvent]


def refusal(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def result_of(runs: Sequence[Ended], questions: Sequence[Asked]) -> types.CallToolResult:
    """A call has several runs when its questions were answered by elicitation."""
    events = [event for each in runs for event in each.events]
    reply, session_id = reply_of(events), runs[-1].run.session_id
    facts: Json = {"session_id": session_id, "status": "completed"}
    notes = warnings_in(events)
    match events[-1]:
        case ag.RunErrorEvent(message=message):
            facts |= {"status": "failed", "error": message}
            notes.append(message)
        case ag.RunFinishedEvent(outcome=ag.RunFinishedCancelledOutcome()):
            facts["status"] = "cancelled"
            notes.append("The run was stopped.")
        case _ if questions:
            facts |= {"status": "input_required", "questions": list(map(described, questions))}
            facts["instructions"] = _HOW_TO_ANSWER
    if reply.result is not None:
        facts["result"] = reply.result
    # Some clients show their model only the text, and others only the structure.
    texts = [reply.text, *notes, json.dumps(facts, ensure_ascii=False)]
    return types.CallToolResult(
        content=[*(types.TextContent(text=each) for each in texts if each), *_files(runs)],
        structured_content=facts | {"text": reply.text},
        is_error=facts["status"] in ("failed", "cancelled"),
    )


def place_of(uri: str) -> tuple[str, str, int]:
    """The session, the request and the number of a file."""
    match uri.removeprefix(_FILES).split("/"):
        case [session, request, number, _] if number.isdecimal() and len(number) < 9:
            return unquote(session), unquote(request), int(number)
    raise Refusal(404, "There is no such file.")


def contents(uri: str, file: AgentRequestFile) -> types.BlobResourceContents:
    return types.BlobResourceContents(uri=uri, mime_type=file.mime_type, blob=file.file_data)


def _files(runs: Sequence[Ended]) -> Iterator[types.ContentBlock]:
    room = _INLINE_CHARACTERS
    for each in runs:
        for number, file in enumerate(reply_of(each.events).files):
            path = (each.run.session_id, each.run.request_id, str(number), file.name)
            uri = _FILES + "/".join(quote(part, safe="") for part in path)
            if len(file.file_data) > room:
                yield types.ResourceLink(uri=uri, name=file.name, mime_type=file.mime_type)
                continue
            room -= len(file.file_data)
            if file.mime_type.startswith("image/"):
                yield types.ImageContent(data=file.file_data, mime_type=file.mime_type)
            elif file.mime_type.startswith("audio/"):
                yield types.AudioContent(data=file.file_data, mime_type=file.mime_type)
            else:
                yield types.EmbeddedResource(resource=contents(uri, file))
