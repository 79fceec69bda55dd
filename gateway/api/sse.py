"""Answer with a run's frames as server-sent events."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import chain
from urllib.parse import quote

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from gateway.api.errors import Refusal
from gateway.api.replies import CAIPE, NATIVE_CAIPE, numbered_frames
from gateway.api.turns import Turns
from gateway.store.api_runs import ApiRun
from runtime.json_pieces import is_bulky, json_pieces

MEDIA_TYPE = "text/event-stream"
_KEEPALIVE_SECONDS = 15
_FRAMES_AHEAD = 256


def last_event_id(request: Request) -> int:
    if not re.fullmatch(r"[0-9]{0,18}", given := request.headers.get("last-event-id", "")):
        raise Refusal(400, "Last-Event-ID: must be the id of a frame, a whole number.")
    return int(given or 0)


def run_headers(run: ApiRun) -> dict[str, str]:
    return {"X-Request-Id": quote(run.request_id, safe="")}


class EventStream(StreamingResponse):
    """A client that leaves stops only the reading. The run goes on, and it may come back."""

    def __init__(self, turns: Turns, run: ApiRun, after: int) -> None:
        self._pieces = _pieces(turns, run, after)
        unbuffered = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(self._pieces, 200, run_headers(run) | unbuffered, MEDIA_TYPE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._pieces):
            await super().__call__(scope, receive, send)


async def _pieces(turns: Turns, run: ApiRun, after: int) -> AsyncGenerator[bytes]:
    """All the frames that are ready in one write, or a comment that keeps proxies from leaving."""
    ready: asyncio.Queue[bytes] = asyncio.Queue(_FRAMES_AHEAD)
    named = run.shape in (CAIPE, NATIVE_CAIPE)

    async def encode() -> None:
        async with aclosing(numbered_frames(turns, run, after)) as frames:
            async for number, frame in frames:
                head = f"id: {number}\nevent: {frame['type']}" if named else f"id: {number}"
                if not is_bulky(frame):
                    await ready.put(b"%s\ndata: %s\n\n" % (head.encode(), _one_line(frame)))
                    continue
                start = f"{head}\ndata: ".encode()
                for piece in chain([start], json_pieces(frame, _one_line), [b"\n\n"]):
                    await ready.put(piece)
                    await asyncio.sleep(0)

    encoding = asyncio.create_task(encode())
    encoding.add_done_callback(lambda _: None if ready.full() else ready.put_nowait(b""))
    try:
        while not (encoding.done() and ready.empty()):
            try:
                async with asyncio.timeout(_KEEPALIVE_SECONDS):
                    first = await ready.get()
            except TimeoutError:
                first = b": keep-alive\n\n"
            yield b"".join([first, *(ready.get_nowait() for _ in range(ready.qsize()))])
        encoding.result()
    finally:
        encoding.cancel()


def _one_line(frame: object) -> bytes:
    """In ASCII, since many clients also end a line at U+2028 and U+0085."""
    return to_json(frame, ensure_ascii=True, inf_nan_mode="null")
