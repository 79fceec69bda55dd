"""A pause as CAIPE's single interrupt. Unlike CAIPE, an unreadable answer approves nothing."""

from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from runtime.answers import read_value
from runtime.approvals import Asked
from runtime.dialects.base import parsed
from runtime.errors import InvalidAnswer
from runtime.messages import Json
from runtime.questions import FormField, Question
from runtime.wire.decisions import Decision, decision_from

_TYPES = {"choice": "select", "choices": "multiselect", "integer": "number"}


def interrupt(pause: Sequence[Asked], agent: str) -> Json:
    if _is_about_tools(pause):
        tools = [_tool(asked.question) for asked in pause]
        payload = tools[0] | ({"tool_approvals": tools} if len(tools) > 1 else {})
        reason = "tool_approval"
    else:
        prompt = "\n\n".join(filter(None, (_summary(asked.question) for asked in pause)))
        fields = [_field(name, each) for part in _form(pause) for name, each in part.items()]
        reason, payload = "human_input", {"prompt": prompt, "fields": fields}
    return {"id": pause[0].id, "reason": reason, "payload": payload | {"agent": agent}}


def decisions(data: Any, pause: Sequence[Asked]) -> list[Decision]:
    tools = _is_about_tools(pause)
    match data:
        case {"type": "form_input", "dismissed": True}:
            return [Decision(id=asked.id, status="denied") for asked in pause]
        case {"type": "form_input", "values": dict(values)} if not tools:
            if not data.get("dismissed"):
                return _filled_in(values, pause)
        case {"type": "tool_approval", "decisions": list(given)} if tools:
            if len(given) == len(pause) and not data.get("decision"):
                return [_tool_decision(*pair) for pair in zip(given, pause, strict=True)]
        case {"type": "tool_approval"} if tools:
            return [_tool_decision(data, asked) for asked in pause]
    wanted = (
        f'{{"type": "tool_approval"}} with one "decision", or {len(pause)} "decisions"'
        if tools
        else '{"type": "form_input"} with "values", or "dismissed": true'
    )
    raise InvalidAnswer(f"resume_data must be {wanted}.")


def _is_about_tools(pause: Sequence[Asked]) -> bool:
    return all(asked.question.tool_name and not asked.question.fields for asked in pause)


def _tool(question: Question) -> Json:
    arguments = parsed(question.arguments) or {}
    return {
        "tool_name": question.tool_name,
        "tool_args": arguments if isinstance(arguments, dict) else {"arguments": arguments},
        "tool_call_id": question.tool_call_id,
        "allowed_decisions": ["approve", "reject"],
    }


def _tool_decision(given: Any, asked: Asked) -> Decision:
    match given:
        case {"tool_name": str(name)} if name != asked.question.tool_name:
            raise InvalidAnswer("A tool_name in resume_data is not that of the call that waits.")
        case {"decision": "approve" | "reject" as word}:
            edited = given.get("edited_args")
            return decision_from(asked, {"approved": word == "approve", "edited_args": edited})
    raise InvalidAnswer('Each decision in resume_data must be "approve" or "reject".')


def _summary(question: Question) -> str:
    return " ".join(filter(None, [question.message, question.tool_name, question.arguments]))


def _form(pause: Sequence[Asked]) -> list[dict[str, FormField]]:
    """Each question's fields by their names on the wire. Among several, an approval is a field."""
    if len(pause) == 1:
        return [{field.name: field for field in pause[0].question.fields}]
    parts = []
    for number, asked in enumerate(pause, 1):
        label = f"Approve: {asked.question.tool_name or asked.question.message}"
        approval = FormField(name="approved", label=label, kind="boolean", required=True)
        parts.append({f"q{number}_{f.name}": f for f in asked.question.fields or [approval]})
    return parts


def _field(name: str, field: FormField) -> Json:
    defaults = field.default if isinstance(field.default, list) else [field.default]
    chosen = [option.label for option in field.options if option.value in defaults]
    default = {"choice": next(iter(chosen), None), "choices": chosen}.get(field.kind, field.default)
    described = {
        "field_name": name,
        "field_label": field.label,
        "field_description": field.description or None,
        "field_type": field.format or _TYPES.get(field.kind, field.kind),
        "field_values": [option.label for option in field.options] or None,
        "required": field.required,
        "default_value": None if field.default is None else default,
    }
    return {key: value for key, value in described.items() if value is not None}


def _filled_in(values: Json, pause: Sequence[Asked]) -> list[Decision]:
    form, decided = _form(pause), []
    if values.keys() - {name for part in form for name in part}:
        raise InvalidAnswer("resume_data has a value for a field that the form does not.")
    for asked, part in zip(pause, form, strict=True):
        mine = {field.name: _value(field, values.get(name)) for name, field in part.items()}
        decided.append(decision_from(asked, mine if part else True))
    return decided


def _value(field: FormField, given: Any) -> JsonValue:
    """Its forms send what was typed, and the labels of what was picked."""
    texts = given if isinstance(given, list) else [given]
    typed = field.kind != "text" and all(isinstance(each, str) for each in texts)
    return read_value(field, given) if typed else given
