"""The Bot API's parameters and replies."""

import json
from typing import Any

from aiohttp import web

from gateway.simulators.simulator import Refusal, uploaded

_WORDS = {"text", "caption", "callback_query_id", "file_id", "secret_token"}


async def read_parameters(request: web.Request) -> dict[str, Any]:
    """From the query and from JSON, a form or a multipart form, where objects are JSON strings."""
    given: dict[str, Any] = dict(request.query)
    if request.content_type == "application/json":
        return given | dict(await request.json())
    given |= await request.post()
    return {name: _decoded(name, value) for name, value in given.items()}


def _decoded(name: str, value: Any) -> Any:
    if isinstance(value, web.FileField):
        return uploaded(value)
    try:
        return value if name in _WORDS else json.loads(value)
    except ValueError:
        return value


def failure(status: int, description: str, **parameters: int) -> web.Response:
    reply = {"ok": False, "error_code": status, "description": description}
    return web.json_response(
        reply | ({"parameters": parameters} if parameters else {}), status=status
    )


def refused(status: int, description: str, **parameters: int) -> Refusal:
    return Refusal(description, failure(status, description, **parameters))


def bad_request(description: str, **parameters: int) -> Refusal:
    return refused(400, f"Bad Request: {description}", **parameters)


def too_many_requests(seconds: int) -> Refusal:
    return refused(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
