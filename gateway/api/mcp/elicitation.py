"""Between an agent's questions and the forms that an MCP client shows to its user."""

from collections.abc import Mapping, Sequence

import mcp_types as types
from pydantic import JsonValue

from gateway.api.mcp_a2a import worded
from runtime.approvals import Asked
from runtime.dialects.schemas import schema_of
from runtime.errors import InvalidAnswer
from runtime.messages import Json
from runtime.questions import FormField, Question
from runtime.wire.decisions import Decision, decision_from, question_named

_APPROVAL: Json = {
    "type": "object",
    "properties": {"approved": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approved"],
}


def form_for(question: Question, complaint: str) -> types.ElicitRequest:
    schema = _schema(question) if question.fields else _APPROVAL
    message = "\n\n".join(filter(None, [complaint, worded(question)]))
    return types.ElicitRequest(
        params=types.ElicitRequestFormParams(message=message, requested_schema=schema)
    )


def decisions_in(responses: Mapping[str, object], pause: Sequence[Asked]) -> list[Decision]:
    return [_decision(question_named(pause, key), each) for key, each in responses.items()]


def _decision(asked: Asked, response: object) -> Decision:
    if not isinstance(response, types.ElicitResult):
        raise InvalidAnswer("That is not the result of an elicitation.")
    if response.action != "accept":
        return Decision(
            id=asked.id, status="denied" if response.action == "decline" else "cancelled"
        )
    content: Json = dict(response.content or {})
    for field in asked.question.fields:
        if field.options and (given := content.get(field.name)) is not None:
            content[field.name] = _translated(given, _choices(field))
    return decision_from(asked, content)


def _schema(question: Question) -> Json:
    """MCP allows less than JSON Schema does: choices are strings, and lengths are integers."""
    schema = schema_of(question)
    for field in question.fields:
        shape, choices = schema["properties"][field.name], _choices(field)
        for key in shape.keys() & {"minLength", "maxLength", "minItems", "maxItems"}:
            shape[key] = int(shape[key])
        listed = [{"const": key, "title": field.options[n].label} for n, key in enumerate(choices)]
        if field.kind == "choice":
            shape |= {"type": "string", "oneOf": listed}
        elif field.kind == "choices":
            shape["items"] = {"anyOf": listed}
        if choices and "default" in shape:
            default = shape["default"]
            shape["default"] = list(map(str, default)) if field.kind == "choices" else str(default)
    return schema


def _choices(field: FormField) -> dict[str, JsonValue]:
    """By the string that stands for each."""
    choices: dict[str, JsonValue] = {}
    for option in field.options:
        key = str(option.value)
        while key in choices:
            key += "'"
        choices[key] = option.value
    return choices


def _translated(given: JsonValue, choices: Mapping[str, JsonValue]) -> JsonValue:
    if isinstance(given, list):
        return [_translated(each, choices) for each in given]
    return choices.get(given, given) if isinstance(given, str) else given
