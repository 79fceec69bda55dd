"""Between JSON Schema and forms."""

from typing import Any

from runtime.approvals import Asked
from runtime.errors import Failure, RunFailure
from runtime.messages import Json
from runtime.questions import FormField, Option, Question

APPROVAL: Json = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}},
    "required": ["approved"],
}
TEXT: Json = {"type": "string"}

_LONE_FIELD = "value"
_KINDS = {"string": "text", "number": "number", "integer": "integer", "boolean": "boolean"}
_FORMATS = {"email": "email", "uri": "url", "url": "url"}
_BOUNDS = {
    "text": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "choices": ("minItems", "maxItems"),
}


def is_approval(schema: Json) -> bool:
    """Whether it has a declared way of saying both yes and no, and needs nothing else."""
    approved = schema.get("properties", {}).get("approved", {})
    needs_more = set(schema.get("required", ())) - {"approved"}
    return schema.get("type") == "boolean" or (approved.get("type") == "boolean" and not needs_more)


def fields_of(schema: Json) -> list[FormField]:
    if not schema or is_approval(schema):
        return []
    if _is_object(schema):
        properties, required = schema.get("properties", {}), schema.get("required", ())
    else:
        properties, required = {_LONE_FIELD: {"title": "Answer"} | schema}, [_LONE_FIELD]
    fields = []
    for name, described in properties.items():
        if field := _field(name, _resolved(described, schema), schema, name in required):
            fields.append(field)
        elif name in required:
            raise RunFailure(Failure.FAILED, f"a form cannot ask for the agent's field {name!r}")
    return fields


def payload(schema: Json, asked: Asked) -> Any:
    """The decision in the shape that `schema` asks for."""
    if is_approval(schema):
        return asked.granted if schema.get("type") == "boolean" else {"approved": asked.granted}
    return asked.values if _is_object(schema) else asked.values[_LONE_FIELD]


def schema_of(question: Question) -> Json:
    if not question.fields:
        return APPROVAL
    return {
        "type": "object",
        "properties": {field.name: _property(field) for field in question.fields},
        "required": [field.name for field in question.fields if field.required],
    }


def _is_object(schema: Json) -> bool:
    return schema.get("type") == "object" or "properties" in schema


def _resolved(schema: Json, root: Json) -> Json:
    """Look through "or null" and a local reference, as Pydantic and Zod write them."""
    alternatives = schema.get("anyOf") or schema.get("allOf") or ()
    if len(real := [each for each in alternatives if each.get("type") != "null"]) == 1:
        schema = real[0] | schema
    if reference := schema.get("$ref"):
        definitions = root.get("$defs") or root.get("definitions") or {}
        schema = definitions.get(reference.rpartition("/")[2], {"type": "object"}) | schema
    if isinstance(types := schema.get("type"), list):
        schema = schema | {"type": next((each for each in types if each != "null"), "null")}
    return schema


def _options(schema: Json) -> list[Option]:
    if values := schema.get("enum"):
        labels = schema.get("enumNames") or values
        pairs = list(zip(labels, values, strict=True))
    else:
        alternatives = schema.get("oneOf") or schema.get("anyOf") or [schema]
        pairs = [(a.get("title", a["const"]), a["const"]) for a in alternatives if "const" in a]
    return [Option(label=str(label), value=value) for label, value in pairs if value is not None]


def _field(name: str, schema: Json, root: Json, required: bool) -> FormField | None:
    several = schema.get("type") == "array"
    options = _options(_resolved(schema.get("items", {}), root) if several else schema)
    if options:
        kind = "choices" if several else "choice"
    elif not (kind := _KINDS.get(schema.get("type", "string"), "")):
        return None
    low, high = _BOUNDS.get(kind, ("", ""))
    return FormField.model_validate(
        {
            "name": name,
            "label": schema.get("title") or name.replace("_", " ").capitalize(),
            "kind": kind,
            "description": schema.get("description") or "",
            "options": options,
            "required": required,
            "default": schema.get("default"),
            "minimum": schema.get(low),
            "maximum": schema.get(high),
            "format": _FORMATS.get(schema.get("format", ""), ""),
        }
    )


def _property(field: FormField) -> Json:
    choices = {"oneOf": [{"const": each.value, "title": each.label} for each in field.options]}
    shapes: dict[str, Json] = {kind: {"type": name} for name, kind in _KINDS.items()}
    shapes |= {"choice": choices, "choices": {"type": "array", "items": choices}}
    details: Json = {
        "title": field.label,
        "description": field.description or None,
        "default": field.default,
        "format": {"email": "email", "url": "uri"}.get(field.format),
    }
    details |= zip(_BOUNDS.get(field.kind, ()), (field.minimum, field.maximum), strict=False)
    return shapes[field.kind] | {key: each for key, each in details.items() if each is not None}
