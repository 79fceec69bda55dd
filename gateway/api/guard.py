"""What stands before every API route: the token, the body limit and the shape of errors."""

from typing import Any

from pydantic import ValidationError
from starlette.datastructures import URLPath
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from gateway.api.endpoint import refused
from gateway.api.errors import REFUSALS, explain
from gateway.bearer import bears
from gateway.settings import MIB, Settings
from gateway.webhooks import read_body
from runtime.wire.kernel_replies import error_body


class Guarded(BaseRoute):
    def __init__(self, route: BaseRoute, settings: Settings) -> None:
        self._route = route
        self._settings = settings

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return self._route.matches(scope)

    def url_path_for(self, name: str, /, **path_params: Any) -> URLPath:
        return self._route.url_path_for(name, **path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_socket = scope["type"] == "websocket"
        if not self._admits(HTTPConnection(scope), is_socket=is_socket):
            detail = "Send THREADLINE_API_TOKEN in the header Authorization: Bearer <token>."
            response = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
            if is_socket:
                await WebSocket(scope, receive, send).send_denial_response(response)
            else:
                await response(scope, receive, send)
        elif is_socket:
            await self._route.handle(scope, receive, send)
        else:
            try:
                await self._route.handle(scope, await self._within_limit(scope, receive), send)
            except (HTTPException, *REFUSALS) as error:
                await _refusal(error)(scope, receive, send)

    def _admits(self, connection: HTTPConnection, *, is_socket: bool) -> bool:
        in_query = connection.query_params.get("token", "") if is_socket else ""
        return bears(self._settings.api_token, connection.headers, in_query)

    async def _within_limit(self, scope: Scope, receive: Receive) -> Receive:
        limit = int(self._settings.max_api_body_mib * MIB)
        return replaying(await read_body(Request(scope, receive), limit), receive)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Hands on a body that has been read, and then lets go of it."""
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay


def _refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse(error_body(error.detail), error.status_code, error.headers)
    if isinstance(error, ValidationError):
        place = "query" if error.title.endswith("Query") else "body"
        problems = error.errors(include_url=False, include_context=False, include_input=False)
        detail = [each | {"loc": [place, *each["loc"]]} for each in problems[:20]]
        return JSONResponse({"detail": detail}, 422)
    return refused(*explain(error))
