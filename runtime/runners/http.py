"""Calls to an agent's server, with every fault turned into a `RunFailure`."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, closing, nullcontext

import aiohttp
from pydantic_core import to_json

from runtime.errors import Failure, RunFailure
from runtime.json_pieces import json_pieces
from runtime.messages import Json
from runtime.runners.json_events import JsonEvents
from runtime.runners.sse import SseParser
from runtime.tap import current_tap

CHECK_SECONDS = 10
# The runtime keeps the run's own time limits.
_TIMEOUT = aiohttp.ClientTimeout(connect=10)
_HEADERS = {
    "Accept": "text/event-stream",
    "Content-Type": "application/json",
    # Compressing proxies hold events back.
    "Accept-Encoding": "identity",
    # If an idle connection broke under a request, nobody could tell whether the agent had acted.
    "Connection": "close",
}
_HINTS = {
    401: "Check the agent's token.",
    403: "Check the agent's token and what it may use.",
    404: "Check the agent's URL, protocol and name.",
    405: "Check the agent's URL and protocol.",
}


class Response:
    def __init__(self, response: aiohttp.ClientResponse, event_bytes: int) -> None:
        self.status = response.status
        self.is_json = response.content_type == "application/json"
        self._content = response.content
        self._event_bytes = event_bytes
        self._parser = SseParser(event_bytes)
        self._json = JsonEvents()

    async def events(self) -> list[Json] | None:
        """Those that the next bytes complete, or None at the end of the stream."""
        self._parser.check_size()
        chunk = await self._content.readany()
        return await self._json.read(*self._parser.feed(chunk)) if chunk else None

    async def events_within(self, seconds: float) -> list[Json]:
        """Those that come at once. An end or a fault is left for `events` to find."""
        try:
            self._parser.check_size()
            async with asyncio.timeout(seconds):
                chunk = await self._content.readany()
        except TimeoutError, aiohttp.ClientError, RunFailure:
            return []
        return await self._json.read(*self._parser.feed(chunk)) if chunk else []

    async def json(self) -> Json:
        body = bytearray()
        async for chunk in self._content.iter_any():
            body += chunk
            if len(body) > self._event_bytes:
                raise RunFailure(Failure.TOO_LARGE, f"a reply passed {self._event_bytes} bytes")
        (reply,) = await self._json.read(bytes(body))
        return reply


class AgentServer:
    def __init__(
        self, session: aiohttp.ClientSession | None, headers: Mapping[str, str], event_bytes: int
    ) -> None:
        self._session = session
        self._headers = headers
        self._event_bytes = event_bytes

    @asynccontextmanager
    async def call(
        self,
        url: str,
        body: Json | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        method: str = "POST",
        accept: Collection[int] = (200,),
        bulky: bool = False,
        seconds: float | None = None,
    ) -> AsyncIterator[Response]:
        """A `bulky` body is one with files, which is encoded and sent a piece at a time."""
        headers = {**_HEADERS, **(headers or {}), **self._headers}
        if bulky:
            # Without it the body would be chunked, which some servers refuse.
            length = await asyncio.to_thread(sum, map(len, json_pieces(body)))
            headers["Content-Length"] = str(length)
        try:
            async with (self._session or aiohttp).request(
                method,
                url,
                data=_in_pieces(body) if bulky else body and to_json(body),
                headers=headers,
                timeout=aiohttp.ClientTimeout(total=seconds) if seconds else _TIMEOUT,
                # A redirect could take our headers to another host.
                allow_redirects=False,
            ) as response:
                with closing(response):
                    if response.status not in accept:
                        raise refusal(response.status)
                    with _tapped(response):
                        yield Response(response, self._event_bytes)
        except aiohttp.ClientConnectorError as error:
            cause = f"{error.host}:{error.port} ({error.os_error})"
            raise RunFailure(Failure.UNREACHABLE, f"cannot reach the agent at {cause}") from None
        except aiohttp.ConnectionTimeoutError:
            raise RunFailure(Failure.UNREACHABLE, "connecting to the agent timed out") from None
        except TimeoutError:
            raise RunFailure(Failure.TIMEOUT, "the agent did not answer in time") from None
        except aiohttp.ClientError as error:
            cause = type(error).__name__
            raise RunFailure(Failure.CUT_OFF, f"the agent's connection broke ({cause})") from None


def _tapped(response: aiohttp.ClientResponse) -> AbstractContextManager[None]:
    tap, transport = current_tap.get(), response.connection and response.connection.transport
    return tap.fed_by(transport.get_extra_info("socket")) if tap and transport else nullcontext()


def refusal(status: int) -> RunFailure:
    redirect = "Use the URL that it redirects to; a final slash may be missing."
    hint = redirect if 300 <= status < 400 else _HINTS.get(status, "")
    return RunFailure(Failure.REFUSED, f"the agent answered HTTP {status}. {hint}".strip())


async def _in_pieces(body: Json | None) -> AsyncIterator[bytes]:
    for piece in json_pieces(body):
        yield piece
        await asyncio.sleep(0)
