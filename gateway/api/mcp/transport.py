"""The SDK's server and its HTTP transport, which keeps nothing between requests if it can."""

import asyncio
import json
from importlib.metadata import version
from typing import TYPE_CHECKING

from mcp.server.lowlevel import Server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from gateway.api.endpoint import read_once
from gateway.api.guard import replaying
from gateway.api.mcp.tools import Tools
from gateway.settings import MIB

if TYPE_CHECKING:
    from gateway.node import Gateway

_LONGEST_HANDSHAKE = 100_000
_IDLE_SECONDS = 86400


class Transport:
    """Host and Origin are not checked: a tunnel's are unknown, and a web page has no token."""

    def __init__(self, gateway: Gateway) -> None:
        tools = Tools(gateway)
        server = Server(
            "threadline",
            version=version("threadline"),
            on_list_tools=tools.list_tools,
            on_call_tool=tools.call,
            on_list_resources=tools.list_files,
            on_read_resource=tools.read_file,
        )
        limit = int(gateway.settings.max_api_body_mib * MIB)
        self._stateless, self._stateful = (
            StreamableHTTPSessionManager(
                server,
                stateless=each,
                max_request_body_size=limit,
                session_idle_timeout=_IDLE_SECONDS,
            )
            for each in (True, False)
        )
        self._is_only_node = not gateway.database.shared
        self._ready = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        body = await read_once(request)
        # Before 2026-07-28, elicitation needs the client's reply to come to the node that asked.
        has_session = self._is_only_node and (
            MCP_SESSION_ID_HEADER in request.headers or _offers_elicitation(body)
        )
        manager = self._stateful if has_session else self._stateless
        receive = replaying(body, receive)
        del body  # It may hold files, and the call may be long.
        await self._ready.wait()
        await manager.handle_request(scope, receive, send)

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        async with self._stateless.run(), self._stateful.run():
            self._ready.set()
            await asyncio.Future()


def _offers_elicitation(body: bytes) -> bool:
    try:
        message = json.loads(body) if len(body) < _LONGEST_HANDSHAKE else None
    except ValueError, RecursionError:
        return False
    match message:
        case {"method": "initialize", "params": {"capabilities": {"elicitation": {}}}}:
            return True
    return False
