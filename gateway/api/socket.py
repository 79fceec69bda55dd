"""The WebSocket at /ws."""

import asyncio
from contextlib import aclosing, suppress
from functools import partial

from starlette.websockets import WebSocket, WebSocketDisconnect

from gateway.api.endpoint import as_json
from gateway.api.socket_frames import accept, frames, mode_of
from gateway.api.turns import Turns
from gateway.store.api_runs import ApiRun
from runtime.json_pieces import is_bulky, json_pieces
from runtime.messages import Json


async def serve_socket(socket: WebSocket) -> None:
    await _Connection(socket).serve()


class _Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._turns = Turns.of(socket.app.state.gateway)
        self._replying: set[asyncio.Task[None]] = set()
        self._latest: dict[str, asyncio.Task[None]] = {}
        """By session, whose replies go out in the order of its requests."""

    async def serve(self) -> None:
        mode = mode_of(self._turns.settings, self._socket.query_params.get("mode"))
        await self._socket.accept()
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                text = message.get("text") or message.get("bytes") or ""
                run, frame = await accept(self._turns, text, mode)
                await self._send(frame)
                if run:
                    before = self._latest.get(run.session_id)
                    task = asyncio.create_task(self._reply(run, frame["after"], before))
                    self._latest[run.session_id] = task
                    self._replying.add(task)
                    task.add_done_callback(partial(self._forget, run.session_id))
        finally:
            for task in self._replying:
                task.cancel()

    async def _reply(self, run: ApiRun, after: int, before: asyncio.Task[None] | None) -> None:
        if before:
            await asyncio.wait([before])
        try:
            async with aclosing(frames(self._turns, run, after)) as outgoing:
                async for frame in outgoing:
                    await self._send(frame)
        except Exception:
            # The client would wait for ever. This way it reconnects, and asks again.
            await self._socket.close(1011)
            raise

    async def _send(self, frame: Json) -> None:
        if is_bulky(frame):
            pieces = (piece.decode() for piece in json_pieces(frame, as_json))
            text = await asyncio.to_thread("".join, pieces)
        else:
            text = as_json(frame).decode()
        # That the client has left is noticed by `serve`.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send_text(text)

    def _forget(self, session_id: str, task: asyncio.Task[None]) -> None:
        self._replying.discard(task)
        if self._latest.get(session_id) is task:
            del self._latest[session_id]
