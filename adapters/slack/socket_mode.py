"""Socket Mode: events over a WebSocket that we open, so that no public address is needed.

The SDK's clients reconnect by themselves and in silence. Here the gateway does that, with its
back-off, on one node, and with the failure in the account's health.
"""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import aiohttp
from pydantic import BaseModel, ValidationError
from yarl import URL

from adapters.contract.errors import ServerFault, Wait, WebhookRefused
from adapters.contract.settings import is_loopback
from adapters.slack.api import Api
from adapters.slack.receiving import Receiver

log = logging.getLogger(__name__)

_ROUND_SECONDS = 20
_HEARTBEAT_SECONDS = 15


class _Frame(BaseModel):
    type: str = ""
    reason: str = ""
    envelope_id: str = ""
    payload: Any = None


class SocketMode:
    def __init__(self, api: Api, app_token: str, receiver: Receiver) -> None:
        self._api = api
        self._app_token = app_token
        self._receiver = receiver
        self._socket: aiohttp.ClientWebSocketResponse | None = None

    async def run(self) -> float:
        """Connecting is a round of its own, so that health recovers as soon as it succeeds."""
        if self._socket is None:
            self._socket = await self._connect()
            return 0
        socket, self._socket = self._socket, None
        try:
            async with asyncio.TaskGroup() as storing:
                ending = await self._listen(socket, storing)
            if ending is None:
                self._socket = socket
        finally:
            if self._socket is None:
                await socket.close()
        if ending not in (None, "warning", "refresh_requested"):
            raise Wait(f"Socket Mode was disconnected: {ending}")
        return 0

    async def _connect(self) -> aiohttp.ClientWebSocketResponse:
        opened = await self._api.call("apps.connections.open", token=self._app_token)
        try:
            url = URL(str(opened.get("url")))
            if url.scheme != "wss" and not is_loopback(url.host or ""):
                raise ServerFault("apps.connections.open: the address is not secure")
            return await self._api.pool.session.ws_connect(
                url,
                heartbeat=_HEARTBEAT_SECONDS,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Wait(f"could not open the socket ({type(error).__name__})") from None

    async def _listen(
        self, socket: aiohttp.ClientWebSocketResponse, storing: asyncio.TaskGroup
    ) -> str | None:
        """Why the connection ended, or None if it outlived the round."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_ROUND_SECONDS):
                async for received in socket:
                    try:
                        frame = _Frame.model_validate_json(received.data)
                    except ValidationError:
                        continue
                    if frame.type == "disconnect":
                        return frame.reason
                    if frame.envelope_id:
                        storing.create_task(self._store(socket, frame))
                return "the connection dropped"
        return None

    async def _store(self, socket: aiohttp.ClientWebSocketResponse, frame: _Frame) -> None:
        try:
            with suppress(WebhookRefused):
                await self._receiver.accept(frame.payload)
            await socket.send_json({"envelope_id": frame.envelope_id})
        except Exception as error:  # Whatever the store raises. Slack sends the event again.
            log.warning("a Slack event was not acknowledged (%s)", type(error).__name__)
