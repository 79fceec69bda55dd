"""MCP at /mcp, over streamable HTTP: each agent is a tool."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from gateway.api.extras import load
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.api.mcp.transport import Transport
    from gateway.node import Gateway

_transports: dict[Gateway, Transport] = {}


def routes(settings: Settings) -> list[BaseRoute]:
    # No redirect for the slash: behind a tunnel it would lead to plain HTTP.
    # No GET: nothing is sent outside a call, and an idle stream would hold up a shutdown.
    return [Route(path, _Endpoint(), methods=["POST", "DELETE"]) for path in ("/mcp", "/mcp/")]


@asynccontextmanager
async def running(gateway: Gateway) -> AsyncIterator[None]:
    try:
        yield
    finally:
        if transport := _transports.pop(gateway, None):
            await transport.close()


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        module, gateway = await load(f"{__name__}.transport"), scope["app"].state.gateway
        if gateway not in _transports:
            _transports[gateway] = module.Transport(gateway)
        await _transports[gateway].serve(scope, receive, send)
