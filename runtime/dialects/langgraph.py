"""LangGraph's `interrupt()`, and the approval middleware that LangChain builds on it.

The graph gets a resume's payload as it is, and a "cancelled" entry as a truthy value.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from runtime.approvals import Asked
from runtime.dialects import schemas
from runtime.dialects.base import Decided, Resumption, parsed, part_id, question
from runtime.messages import Json
from runtime.questions import Question

EVENT = "on_interrupt"
_UNCERTAIN = object()


def interrupt_of(event: Json) -> Json:
    """The interrupt that a CUSTOM event announces, which the run's outcome may not mention."""
    raw_event = event.get("rawEvent")
    known_id = raw_event.get("id") if isinstance(raw_event, dict) else None
    details = {"raw": parsed(event.get("value")), "custom": True, "named": bool(known_id)}
    return {"id": known_id or uuid4().hex, "metadata": {"langgraph": details}}


def recognises(interrupt: Json) -> bool:
    return bool(_details(interrupt)) or interrupt.get("reason") == "langgraph:interrupt"


def questions(interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
    value = _value(interrupt)
    if actions := value.get("action_requests"):
        return [
            question(
                part_id(interrupt, index, len(actions)),
                # The middleware's own description ends by repeating the call.
                (action.get("description") or "").partition("\n\nTool: ")[0],
                tool_name=action["name"],
                arguments=action.get("args"),
                tool_call_id=_call_id(action, calls),
            )
            for index, action in enumerate(actions)
        ]
    wording = next((key for key in ("message", "question", "prompt") if value.get(key)), "")
    hidden = (wording, "reason", "responseSchema", "response_schema", "expiresAt", "expires_at")
    # A plain interrupt() inside a tool does not name its call.
    call = next(iter(calls.values())) if len(calls) == 1 else {}
    called = call.get("function", {})
    asked = question(
        interrupt["id"],
        value.get(wording) or interrupt.get("message"),
        tool_name=called.get("name"),
        arguments={k: v for k, v in value.items() if k not in hidden} or called.get("arguments"),
        tool_call_id=call.get("id"),
        fields=schemas.fields_of(_schema(interrupt)),
    )
    return [asked]


def resumption(decided: Decided) -> Resumption | None:
    payloads = {interrupt["id"]: _payload(interrupt, asked) for interrupt, asked in decided}
    if any(payload is _UNCERTAIN for payload in payloads.values()):
        return None
    if len(decided) > 1:
        # Several `resume` entries would reach the graph as one value. It takes a map by id.
        named = all(_details(interrupt).get("named", True) for interrupt, _ in decided)
        return _command(payloads) if named else None
    ((interrupt_id, payload),) = payloads.items()
    if _details(decided[0][0]).get("custom"):
        # The server reads a string as JSON, and would turn "42" into a number.
        return _command(json.dumps(payload) if isinstance(payload, str) else payload)
    entry = {"interruptId": interrupt_id, "status": "resolved", "payload": payload}
    return Resumption({"resume": [entry]})


def _command(resume: Any) -> Resumption:
    return Resumption({"forwardedProps": {"command": {"resume": resume}}})


def _payload(interrupt: Json, answers: Sequence[Asked]) -> Any:
    value, schema = _value(interrupt), _schema(interrupt)
    if actions := value.get("action_requests"):
        configs = value.get("review_configs", ())
        allowed = {each["action_name"]: each["allowed_decisions"] for each in configs}
        kinds = ["approve" if asked.granted else "reject" for asked in answers]
        if all(k in allowed.get(a["name"], [k]) for a, k in zip(actions, kinds, strict=True)):
            return {"decisions": [{"type": kind} for kind in kinds]}
    elif answers[0].granted or schemas.is_approval(schema):
        return schemas.payload(schema, answers[0]) if schema else True
    return _UNCERTAIN


def _details(interrupt: Json) -> Json:
    return (interrupt.get("metadata") or {}).get("langgraph") or {}


def _value(interrupt: Json) -> Json:
    raw = _details(interrupt).get("raw")
    if isinstance(raw, dict):
        return raw
    return {} if raw is None else {"message" if isinstance(raw, str) else "value": raw}


def _schema(interrupt: Json) -> Json:
    value = _value(interrupt)
    declared = value.get("responseSchema") or value.get("response_schema")
    return interrupt.get("responseSchema") or declared or {}


def _call_id(action: Json, calls: Mapping[str, Json]) -> str:
    wanted = (action["name"], action.get("args"))
    for call_id, call in calls.items():
        if (call["function"]["name"], parsed(call["function"]["arguments"])) == wanted:
            return call_id
    return ""


def is_source_of(event: Json) -> bool:
    match event.get("rawEvent") or event.get("event"):
        case {"metadata": {"langgraph_node": _}}:
            return True
    return without_transcript(event.get("snapshot")) is not event.get("snapshot")


def without_transcript(state: Any) -> Any:
    """A graph's state repeats its messages, files and all. The server ignores them on input."""
    match state:
        case {"messages": [{"type": "human" | "ai" | "system" | "tool"}, *_], **rest}:
            return rest
    return state
