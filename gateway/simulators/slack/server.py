"""The workspace's HTTP side: the Web API, files, signed webhooks and Socket Mode."""

import asyncio
import hmac
import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urlencode

from aiohttp import web

from gateway.simulators.simulator import Call, Delivery, Fault, Refusal
from gateway.simulators.slack.methods import METHODS, count
from gateway.simulators.slack.state import BOT_USER, TEAM, Json, failure, refuse, throttled
from gateway.simulators.slack.workspace import Workspace

_JSON = "application/json"
_FORM = "application/x-www-form-urlencoded"
_FAULTS = {"revoked": "token_revoked", "permanent": "is_archived", "too_long": "msg_too_long"}


@dataclass
class Outgoing(Delivery):
    """A call that Slack itself makes, and signs anew at each attempt."""

    attempts: int = 0
    twin: Outgoing | None = None
    """The other copy of a mention, which follows once this one is acknowledged."""


class Server(Workspace):
    def __init__(self) -> None:
        super().__init__()
        self.sockets: list[web.WebSocketResponse] = []
        self._connected = asyncio.Event()
        self._unacknowledged: dict[str, asyncio.Event] = {}

    def routes(self) -> Sequence[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._method),
            web.get("/files/{id}", self._download),
            web.post("/upload/{id}", self._upload),
            web.get("/link/{ticket}", self._link),
        ]

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        if fault.kind == "throttle":
            return throttled(math.ceil(fault.seconds))
        if fault.kind == "outage":
            return web.Response(status=500, text="<h1>Server Error</h1>", content_type="text/html")
        return failure(_FAULTS[fault.kind])

    def signed(self, body: bytes, content_type: str = _JSON, *, age: float = 0) -> Delivery:
        """Any body, with a true signature that was made `age` seconds ago."""
        timestamp = str(int(time.time() - age))
        return Delivery(
            body,
            {
                "Content-Type": content_type,
                "X-Slack-Request-Timestamp": timestamp,
                "X-Slack-Signature": _signature(self.signing_secret, timestamp, body),
            },
        )

    def event(self, event: Json, **envelope: object) -> Outgoing:
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": "A0THREADLINE",
            "event_id": f"Ev{next(self.serial):08}",
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": False,
            "event": event,
        }
        body = json.dumps(payload | envelope).encode()
        return Outgoing(body, self.signed(body).headers)

    def interaction(self, payload: Json) -> Outgoing:
        body = urlencode({"payload": json.dumps(payload)}).encode()
        return Outgoing(body, self.signed(body, _FORM).headers)

    def forged(self, delivery: Delivery) -> Delivery:
        timestamp = delivery.headers["X-Slack-Request-Timestamp"]
        signature = _signature("a guess", timestamp, delivery.body)
        return Delivery(delivery.body, delivery.headers | {"X-Slack-Signature": signature})

    async def deliver(self, delivery: Delivery) -> Delivery:
        if not isinstance(delivery, Outgoing):
            return await super().deliver(delivery)
        if self.socket_mode:
            delivery.status = await self._push(delivery)
        else:
            if delivery.attempts:
                delivery.headers["X-Slack-Retry-Num"] = str(min(delivery.attempts, 3))
                delivery.headers["X-Slack-Retry-Reason"] = "http_timeout"
            self._renew_signature(delivery)
            await super().deliver(delivery)
        delivery.attempts += 1
        if delivery.status == 200 and delivery.twin:
            twin, delivery.twin = delivery.twin, None
            await self.deliver(twin)
        return delivery

    async def disconnect(self, reason: str = "refresh_requested") -> None:
        """Ask every socket's client to reconnect, as Slack does every few hours."""
        sockets = self.sockets
        self._set_sockets([])
        for socket in sockets:
            await socket.send_json({"type": "disconnect", "reason": reason})

    def _renew_signature(self, delivery: Delivery) -> None:
        """Only a true one: a call that was tampered with stays wrong."""
        headers = delivery.headers
        timestamp = headers.get("X-Slack-Request-Timestamp", "")
        true = _signature(self.signing_secret, timestamp, delivery.body)
        if headers.get("X-Slack-Signature") == true:
            headers |= self.signed(delivery.body, headers["Content-Type"]).headers

    async def _push(self, delivery: Outgoing) -> int:
        """200 if a socket acknowledges the envelope in time."""
        is_event = delivery.headers["Content-Type"] == _JSON
        text = delivery.body.decode()
        envelope_id = f"envelope-{next(self.serial)}"
        frame = {
            "envelope_id": envelope_id,
            "type": "events_api" if is_event else "interactive",
            "payload": json.loads(text if is_event else parse_qs(text)["payload"][0]),
            "retry_attempt": delivery.attempts,
        }
        acknowledged = self._unacknowledged[envelope_id] = asyncio.Event()
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(3):
                await self._connected.wait()
                await self.sockets[-1].send_json(frame)
                await acknowledged.wait()
        del self._unacknowledged[envelope_id]
        return 200 if acknowledged.is_set() else 0

    async def _link(self, request: web.Request) -> web.StreamResponse:
        if request.match_info["ticket"] not in self.tickets:
            return web.Response(status=401)
        self.tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self._set_sockets([*self.sockets, socket])
        try:
            async for frame in socket:
                if waiting := self._unacknowledged.get(json.loads(frame.data)["envelope_id"]):
                    waiting.set()
        finally:
            self._set_sockets([each for each in self.sockets if each is not socket])
        return socket

    def _set_sockets(self, sockets: list[web.WebSocketResponse]) -> None:
        self.sockets = sockets
        if sockets:
            self._connected.set()
        else:
            self._connected.clear()

    async def _method(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        method = METHODS.get(name)
        arguments: Json = dict(request.query)
        if request.content_type != _JSON:
            arguments.update(await request.post())
        elif method and method.takes_json:
            arguments |= json.loads(await request.read())
        post = self.posts.get(arguments.get("ts", ""))
        channel = arguments.get("channel") or arguments.get("channel_id", "")
        room = post.thread if post else self.threads.get((channel, arguments.get("thread_ts", "")))

        async def act() -> web.Response:
            if not method:
                refuse("unknown_method")
            token = self.app_token if name == "apps.connections.open" else self.bot_token
            if request.headers.get("Authorization") != f"Bearer {token}":
                refuse("invalid_auth")
            if method.scope and method.scope not in self.scopes:
                refuse("missing_scope", needed=method.scope, provided=",".join(self.scopes))
            count(self, name, method.per_minute, 60)
            try:
                if request.content_type == _FORM:
                    arguments.update(_structures(arguments))
                result = method.act(self, arguments)
            except LookupError, TypeError, ValueError, AttributeError:
                refuse("invalid_arguments")
            scopes = {"X-OAuth-Scopes": ",".join(self.scopes)} if name == "auth.test" else None
            return web.json_response({"ok": True, **result}, headers=scopes)

        call = Call(name, arguments, bool(method and method.writes), room)
        return await self.answer(request, call, act)

    async def _download(self, request: web.Request) -> web.Response:
        file_id = request.match_info["id"]

        async def act() -> web.Response:
            signed_in = request.headers.get("Authorization") == f"Bearer {self.bot_token}"
            if not signed_in or "files:read" not in self.scopes:
                page = web.Response(text="<h1>Sign in to Slack</h1>", content_type="text/html")
                raise Refusal("not signed in", page)
            if not (file := self.files.get(file_id)):
                return web.Response(status=404)
            return web.Response(body=file.data, headers={"Content-Type": file.mime_type})

        return await self.answer(request, Call("download", {"file": file_id}), act)

    async def _upload(self, request: web.Request) -> web.Response:
        file_id, data = request.match_info["id"], await request.read()

        async def act() -> web.Response:
            if file_id not in self.files or self.files[file_id].data:
                raise Refusal("unknown upload", web.Response(status=404))
            self.files[file_id] = replace(self.files[file_id], data=data)
            return web.Response(text=f"OK - {len(data)}")

        return await self.answer(request, Call("upload", {"file": file_id}), act)


def _structures(form: Json) -> Json:
    """A form carries these as JSON strings."""
    return {name: json.loads(form[name]) for name in form.keys() & {"blocks", "chunks", "metadata"}}


def _signature(secret: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256")
    return f"v0={digest.hex()}"
