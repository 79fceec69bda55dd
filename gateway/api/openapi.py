"""The OpenAPI document, built from the endpoints and their models."""

import inspect
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from gateway.api.endpoint import Endpoint
from runtime.messages import Json
from runtime.wire.kernel_replies import ChatReply, StreamChunk

_Schemas = Mapping[type[BaseModel], Json]


class Problem(BaseModel):
    error: str
    session_id: str | None = None


class FieldProblem(BaseModel):
    loc: list[str | int]
    msg: str
    type: str


class Error(BaseModel):
    """A list for 422, a string for 401, and otherwise an object."""

    detail: Problem | list[FieldProblem] | str


def document(endpoints: Sequence[Endpoint]) -> Json:
    used = [model for each in endpoints for model in (each.body, *each.replies.values()) if model]
    used += [Error, StreamChunk]
    references, definitions = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(used)],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {model: references[model, "validation"] for model in used}
    paths: dict[str, Json] = {}
    for each in endpoints:
        path = re.sub(r":\w+}", "}", each.path)
        paths.setdefault(path, {})[each.method.lower()] = _operation(each, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Threadline", "version": version("threadline")},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(endpoint: Endpoint, schemas: _Schemas) -> Json:
    summary, _, description = (inspect.getdoc(endpoint.respond) or "").partition("\n\n")
    operation = {
        "summary": summary,
        "description": description,
        "parameters": _parameters(endpoint),
        "responses": _responses(endpoint, schemas),
    }
    if endpoint.body:
        content = {endpoint.body_type: {"schema": schemas[endpoint.body]}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _parameters(endpoint: Endpoint) -> list[Json]:
    text = {"type": "string"}
    query = endpoint.query.model_json_schema() if endpoint.query else {"properties": {}}
    return [
        *(
            {"name": name, "in": "path", "required": True, "schema": text}
            for name in re.findall(r"{(\w+)", endpoint.path)
        ),
        *(
            {
                "name": name,
                "in": "query",
                "required": name in query.get("required", ()),
                "schema": s,
            }
            for name, s in query["properties"].items()
        ),
        *({"name": name, "in": "header", "schema": text} for name in endpoint.headers),
    ]


def _responses(endpoint: Endpoint, schemas: _Schemas) -> Json:
    bodies = {str(status): schemas[model] for status, model in endpoint.replies.items()}
    if endpoint.replies.get(200) is ChatReply:
        bodies["202"] = {"anyOf": [bodies["202"], bodies["200"]]}
    responses: Json = {
        status: {"description": "", "content": {"application/json": {"schema": schema}}}
        for status, schema in (bodies | {"default": schemas[Error]}).items()
    }
    if endpoint.streams:
        success = responses.setdefault("200", {"content": {}})
        success["description"] = f"As server-sent events: {endpoint.streams}."
        success["content"]["text/event-stream"] = {"schema": {"type": "string"}}
    elif not bodies:
        responses["200"] = {"description": "The file.", "content": {"*/*": {}}}
    return responses
