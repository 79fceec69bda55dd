"""The REST API's routes, its token and quotas, and its small read-only resources."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from aiohttp import web

from gateway.simulators.simulator import Call, Refusal, uploaded
from gateway.simulators.webex.messages import MessagesApi
from gateway.simulators.webex.records import Json, error, not_found, page, require

if TYPE_CHECKING:
    from gateway.simulators.webex.simulator import WebexSimulator

type Handler = Callable[[web.Request, Json], web.Response]

BAD_TOKEN = "The request requires a valid access token set in the Authorization request header."
_CALLS_A_MINUTE = 300
# Cisco says only that `/messages` and `/people` get more.
_FETCHES_A_MINUTE = 1200


def too_many_requests(seconds: float) -> web.Response:
    return web.Response(
        status=429,
        text="<html><body>Too Many Requests</body></html>",
        content_type="text/html",
        headers={"Retry-After": str(math.ceil(seconds))},
    )


class Api:
    def __init__(self, webex: WebexSimulator) -> None:
        self._webex = webex

    def routes(self) -> list[web.RouteDef]:
        webex, messages = self._webex, MessagesApi(self._webex)
        handlers: dict[str, Handler] = {
            "POST /messages": messages.create,
            "GET /messages": messages.index,
            "GET /messages/{id}": messages.get,
            "PUT /messages/{id}": messages.edit,
            "DELETE /messages/{id}": messages.delete,
            "GET /people/me": lambda request, body: web.json_response(webex.bot),
            "GET /people/{id}": _lookup(webex.directory),
            "GET /attachment/actions/{id}": _lookup(webex.actions),
            "GET /rooms": self._rooms,
            "GET /contents/{id}": self._content,
            "GET /webhooks": webex.webhooks.index,
            "POST /webhooks": webex.webhooks.create,
            "PUT /webhooks/{id}": webex.webhooks.update,
            "DELETE /webhooks/{id}": webex.webhooks.delete,
        }
        return [self._route(name, handler) for name, handler in handlers.items()]

    def _route(self, name: str, handler: Handler) -> web.RouteDef:
        webex = self._webex
        method, path = name.split()
        writes = method != "GET" and path.startswith("/messages")
        is_fetch = method == "GET" and path.startswith(("/messages", "/people"))
        quota = ("fetches", _FETCHES_A_MINUTE) if is_fetch else ("calls", _CALLS_A_MINUTE)

        async def serve(request: web.Request) -> web.Response:
            body = await _body(request)
            arguments = {**request.query, **request.match_info, **body}
            post = webex.posts.get(arguments.get("id", ""))
            room = post.room if post else webex.rooms.get(arguments.get("roomId", ""))

            async def act() -> web.Response:
                token = request.headers.get("Authorization")
                require(token == f"Bearer {webex.token}", BAD_TOKEN, 401)
                if wait := webex.over_quota(*quota, 60):
                    raise Refusal("too many requests", too_many_requests(wait))
                return handler(request, body)

            return await webex.answer(request, Call(name, arguments, writes, room), act)

        return web.route(method, f"/v1{path}", serve)

    def _rooms(self, request: web.Request, body: Json) -> web.Response:
        rooms = [
            {"id": space.room.id, "type": space.type, "lastActivity": space.last_activity}
            for space in self._webex.spaces.values()
        ]
        if request.query.get("sortBy") == "lastactivity":
            rooms.sort(key=lambda room: room["lastActivity"], reverse=True)
        return page(request, rooms, self._webex.page_size)

    def _content(self, request: web.Request, body: Json) -> web.Response:
        """A scan's verdicts are answers, not refusals: the caller broke no rule."""
        file = self._webex.files.get(request.match_info["id"])
        if not file:
            raise not_found()
        if time.time() < file.scanned_at:
            return error(423, "The file is being scanned.", {"Retry-After": "5"})
        if file.verdict == "infected":
            return error(410, "The file is infected.")
        if file.verdict == "unscannable" and request.query.get("allow") != "unscannable":
            return error(428, "The file cannot be scanned.")
        headers = {
            "Content-Type": file.upload.mime_type,
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.upload.name, '')}",
        }
        return web.Response(body=file.upload.data, headers=headers)


def _lookup(records: Mapping[str, Json]) -> Handler:
    def get(request: web.Request, body: Json) -> web.Response:
        if request.match_info["id"] not in records:
            raise not_found()
        return web.json_response(records[request.match_info["id"]])

    return get


async def _body(request: web.Request) -> Json:
    if request.content_type != "multipart/form-data":
        return dict(await request.json()) if request.can_read_body else {}
    body: Json = {"files": []}
    for name, part in (await request.post()).items():
        if isinstance(part, web.FileField):
            upload = replace(uploaded(part), name=unquote(part.filename))
            body.setdefault(name, []).append(upload)
        else:
            body[name] = part
    return body
