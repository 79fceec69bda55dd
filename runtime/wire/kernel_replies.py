"""A run as Agent Kernel's clients read it: one JSON reply, or `StreamChunk` frames."""

from collections.abc import Sequence
from typing import Any, Literal

from ag_ui import core as ag
from pydantic import BaseModel, Field, JsonValue
from pydantic_core import to_json

from runtime.approvals import Asked
from runtime.dialects.schemas import schema_of
from runtime.errors import Failure
from runtime.events import reply_of
from runtime.files import FILE_EVENT
from runtime.messages import Json
from runtime.requests import AgentRequestFile, ChatRequest
from runtime.wire.decisions import NOT_ASKED

_MESSAGE, _CALL = {"message_id": "message_id"}, {"tool_call_id": "tool_call_id"}
# Each event's type, and its fields with the names that they have in AG-UI.
_EVENTS: dict[type[ag.BaseEvent], tuple[str, dict[str, str]]] = {
    ag.TextMessageStartEvent: ("message_start", _MESSAGE | {"role": "role"}),
    ag.TextMessageContentEvent: ("text_delta", _MESSAGE | {"content": "delta"}),
    ag.TextMessageEndEvent: ("message_end", _MESSAGE),
    ag.ToolCallStartEvent: ("tool_call_start", _CALL | {"name": "tool_call_name"}),
    ag.ToolCallArgsEvent: ("tool_call_args", _CALL | {"delta": "delta"}),
    ag.ToolCallEndEvent: ("tool_call_end", _CALL),
    ag.ToolCallResultEvent: ("tool_call_result", _CALL | {"content": "content"}),
    ag.StepStartedEvent: ("step_start", {"name": "step_name"}),
    ag.StepFinishedEvent: ("step_end", {"name": "step_name"}),
    ag.ReasoningMessageStartEvent: ("reasoning_start", _MESSAGE),
    ag.ReasoningMessageContentEvent: ("reasoning_delta", _MESSAGE | {"content": "delta"}),
    ag.ReasoningMessageEndEvent: ("reasoning_end", _MESSAGE),
}


class Interruption(BaseModel):
    id: str
    kind: Literal["tool_call", "input_required", "confirmation"]
    tool_name: str | None = None
    arguments: str | None = Field(None, description="JSON, with secrets masked.")
    message: str | None = None
    response_schema: Json | None = Field(None, description="The JSON Schema of a form's `payload`.")


class ChatReply(BaseModel):
    result: str
    session_id: str
    status: Literal["PAUSED", "CANCELLED"] | None = None
    output: JsonValue = Field(None, description="The agent's structured output.")
    files: list[AgentRequestFile] | None = None
    run_id: str | None = Field(None, description="Of a pause.")
    agent: str | None = None
    interruptions: list[Interruption] | None = None


class StreamChunk(BaseModel):
    event: Json | None = Field(None, description="On every frame but the last.")
    delta: str | None = Field(None, description="Only with a `text_delta` event.")
    done: bool
    error: str | None = None
    output: JsonValue = Field(None, description="The agent's structured output, on the last frame.")
    session_id: str


def error_body(message: str, session_id: str | None = None) -> Json:
    return {"detail": {"error": message} | ({"session_id": session_id} if session_id else {})}


def whole(
    request: ChatRequest, events: Sequence[ag.BaseEvent], pause: Sequence[Asked]
) -> tuple[int, Json]:
    last, session_id = events[-1], request.session_id
    if isinstance(last, ag.RunErrorEvent):
        if last.code == Failure.HALTED:
            return 200, {"result": last.message, "session_id": session_id}
        return 409 if last.code == NOT_ASKED else 500, error_body(last.message, session_id)
    reply = reply_of(events)
    body = ChatReply(
        result=reply.as_text(),
        session_id=session_id,
        status="PAUSED" if pause else "CANCELLED" if _was_cancelled(last) else None,
        output=reply.result,
        files=list(reply.files) or None,
        **(_paused(request, pause) if pause else {}),
    )
    return 202 if pause else 200, body.model_dump(exclude_none=True)


def chunks(request: ChatRequest, event: ag.BaseEvent, pause: Sequence[Asked]) -> list[Json]:
    """Plain dicts in the shape of `StreamChunk`, since there is one for every word."""
    more, done = ({"done": each, "session_id": request.session_id} for each in (False, True))
    if known := _EVENTS.get(type(event)):
        kind, names = known
        if "message_id" in names and getattr(event, "subagent_run_id", None):
            return []
        inner: Json = {"type": kind} | {new: getattr(event, old) for new, old in names.items()}
        if not isinstance(inner.get("content", ""), str):
            inner["content"] = to_json(inner["content"], by_alias=True).decode()
        delta = {"delta": inner["content"]} if kind == "text_delta" else {}
        return [delta | {"event": inner} | more]
    match event:
        case ag.CustomEvent() if event.name == FILE_EVENT:
            return [{"event": reply_of([event]).files[0].model_dump()} | more]
        case ag.RunErrorEvent():
            return [done | {"error": event.message}]
        case ag.RunFinishedEvent() if _was_cancelled(event):
            return [done | {"error": "The request was cancelled."}]
        case ag.RunFinishedEvent() if pause:
            return [{"event": {"type": "run_paused", **_paused(request, pause)}} | more, done]
        case ag.RunFinishedEvent():
            return [done if event.result is None else done | {"output": event.result}]
    return []


def _was_cancelled(last: ag.BaseEvent) -> bool:
    return isinstance(getattr(last, "outcome", None), ag.RunFinishedCancelledOutcome)


def _paused(request: ChatRequest, pause: Sequence[Asked]) -> dict[str, Any]:
    interruptions = [_interruption(asked) for asked in pause]
    return {"run_id": pause[0].pause_id, "agent": request.agent, "interruptions": interruptions}


def _interruption(asked: Asked) -> Json:
    question = asked.question
    interruption = Interruption(
        id=asked.id,
        kind=question.reason,
        tool_name=question.tool_name or None,
        arguments=question.arguments or None,
        message=question.message or None,
        response_schema=schema_of(question) if question.fields else None,
    )
    return interruption.model_dump(exclude_none=True)
