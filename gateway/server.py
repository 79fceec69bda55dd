"""Serve the app on a socket, and leave in the order that loses nothing."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.applications import Starlette

# uvloop accepts one connection from each socket in a round, and a busy loop's rounds are long.
_LISTENER_COPIES = 15


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's business."""
        yield


@asynccontextmanager
async def listening(
    app: Starlette, listener: socket.socket, *, websockets: bool = True
) -> AsyncIterator[None]:
    """Serve any app for as long as the block lasts, without running its lifespan."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="auto" if websockets else "none",
        log_config=None,
        log_level="warning",
        # Request lines can hold verification tokens, and no peer's word on its address counts.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    copies = [listener.dup() for _ in range(_LISTENER_COPIES)]
    task = asyncio.create_task(server.serve([listener, *copies]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


@asynccontextmanager
async def serving(app: Starlette, listener: socket.socket) -> AsyncIterator[None]:
    """Run the gateway. Webhooks are taken and stored until its last reply has finished."""
    has_api = bool(app.state.config.settings.api_token)
    async with app.router.lifespan_context(app), listening(app, listener, websockets=has_api):
        try:
            yield
        finally:
            await app.state.gateway.drain()
