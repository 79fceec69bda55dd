"""The Graph API's requests and errors."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from gateway.simulators.room import Room, Upload
from gateway.simulators.simulator import Refusal, uploaded

Json = dict[str, Any]


@dataclass
class Request:
    arguments: Json
    files: dict[str, Upload]
    room: Room | None = None


type Handler = Callable[[Request], Awaitable[Json]]
Endpoints = dict[tuple[str, str], Handler]
"""By method and by the path after the version."""


async def read(request: web.Request) -> Request:
    """Arguments may come in the query, as JSON or as a form."""
    found = Request(dict(request.query), {})
    if request.content_type == "application/json":
        found.arguments |= await request.json()
        return found
    for name, value in (await request.post()).items():
        if isinstance(value, web.FileField):
            found.files[name] = uploaded(value)
        else:
            found.arguments[name] = value
    return found


def error(code: int, message: str, subcode: int | None = None, status: int = 400) -> web.Response:
    body = {"message": f"(#{code}) {message}", "type": "OAuthException", "code": code}
    if subcode:
        body["error_subcode"] = subcode
    return web.json_response({"error": {**body, "fbtrace_id": "AxSimulated"}}, status=status)


def require(condition: object, rule: str, code: int = 100, subcode: int | None = None) -> None:
    if not condition:
        raise Refusal(rule, error(code, rule, subcode))


def node(fields: Json) -> Handler:
    """Reading a node gives its id and the fields asked for, and refuses one that it lacks."""

    async def get(request: Request) -> Json:
        asked = request.arguments.get("fields", "id").split(",")
        require(set(asked) <= set(fields), "Tried accessing nonexisting field")
        return {name: fields[name] for name in ("id", *asked)}

    return get
