"""Signed webhooks, the Graph API's front door, and one direct chat for each person."""

import asyncio
import hmac
import json
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from gateway.simulators.meta import graph
from gateway.simulators.meta.app import App
from gateway.simulators.meta.graph import Endpoints, Handler, Json, error, require
from gateway.simulators.room import Person, Room, Shown, ShownButton
from gateway.simulators.simulator import Call, Delivery, Refusal, Simulator

_WINDOW_SECONDS = 24 * 3600


class MetaSimulator(Simulator):
    has_groups = False
    webhook_object: str
    bad_token_status = 400

    def __init__(self) -> None:
        super().__init__()
        self.token = "simulated-access-token"
        self.verify_token = "simulated-verify-token"
        self.app = App(self.webhook_object, self.handshake)
        self.signing_secret = self.app.secret
        self.counts_code_points = False
        """Unverified: whether a character is a code point, or a UTF-16 unit."""
        self.reports = True
        """Whether statuses and echoes are sent."""
        self.reported: list[Delivery] = []
        self.heard_at: dict[str, float] = {}
        """When each person last wrote or tapped."""
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Mirel")]

    @abstractmethod
    def endpoints(self) -> Endpoints: ...

    @abstractmethod
    def addressee(self, arguments: Json) -> tuple[Room | None, bool]:
        """The room that a call to `messages` is for, and whether it only shows typing."""

    @abstractmethod
    async def serve_file(self, request: web.Request) -> web.Response: ...

    @abstractmethod
    def tap(self, room: Room, message: Shown, button: ShownButton) -> Delivery: ...

    def node(self, path: str) -> Handler | None:
        """A node that comes and goes, such as a person or a file."""
        return None

    def routes(self) -> Sequence[web.RouteDef]:
        return [
            web.route("*", r"/{version:v\d+\.\d+}/{path:.+}", self._graph),
            web.get("/files/{id}/{name}", self._file),
        ]

    def environment(self) -> dict[str, str]:
        values = {
            "ACCESS_TOKEN": self.token,
            "APP_SECRET": ",".join(dict.fromkeys((self.app.secret, self.signing_secret))),
            "VERIFY_TOKEN": self.verify_token,
            "API_URL": self.url,
            "ALLOW": "*",
        }
        return {f"{self.name.upper()}_{name}": value for name, value in values.items()}

    def room(self, person: Person | None = None, *, group: bool = False) -> Room:
        """A person has one chat with the account, so asking again gives the same room."""
        if group:
            raise LookupError(f"{self.name} has no groups")
        person = person or self.person("Ilka")
        return self.rooms.setdefault(person.id, Room(person.id, False, person))

    def heard(self, room: Room, message: Shown, text: str) -> None:
        """Show a person's message, which opens their 24-hour window."""
        message.write(text)
        room.messages.append(message)
        self.heard_at[room.id] = time.time()

    def window_open(self, room: Room) -> bool:
        return time.time() < self.heard_at.get(room.id, 0) + _WINDOW_SECONDS

    def length(self, text: str) -> int:
        return len(text) if self.counts_code_points else len(text.encode("utf-16-le")) // 2

    def require_text(self, text: object, name: str, limit: int) -> str:
        require(isinstance(text, str) and text.strip(), f"The parameter {name} is required")
        require(self.length(str(text)) <= limit, f"Param {name} must be at most {limit} characters")
        return str(text)

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: Mapping[str, str | list[str]] | None = None,
    ) -> Delivery:
        """Another person's tap can only come from their own chat."""
        if values:
            raise LookupError(f"{self.name} has no forms")
        button = message.button(label)
        return await self.deliver(self.tap(self.room(person or room.person), message, button))

    def batch(self, *entries: object) -> Delivery:
        body = json.dumps({"object": self.webhook_object, "entry": entries}, separators=(",", ":"))
        # Meta escapes slashes and all that is not ASCII, so a re-serialised body signs wrongly.
        return self.signed(body.replace("/", "\\/").encode())

    def signed(self, body: bytes, secret: str | None = None) -> Delivery:
        digest = hmac.new((secret or self.signing_secret).encode(), body, "sha256").hexdigest()
        headers = {"Content-Type": "application/json", "X-Hub-Signature-256": f"sha256={digest}"}
        return Delivery(body, headers)

    def forged(self, delivery: Delivery) -> Delivery:
        return self.signed(delivery.body, "a guess")

    def report(self, *deliveries: Delivery) -> None:
        """Deliver statuses or echoes in the background, each until the gateway takes it."""

        async def persist() -> None:
            for delivery in deliveries:
                pause = 0.5
                while not 0 < (await self.deliver(delivery)).status < 500:
                    await asyncio.sleep(pause)
                    pause = min(2 * pause, 3600)
                self.reported.append(delivery)

        if self.reports and self.webhook_url:
            self.in_background(persist())

    async def handshake(self, url: str, verify_token: str) -> bool:
        """Only the gateway under test can be reached; its public address stands for its own."""
        if not self.webhook_url or urlsplit(url).path != urlsplit(self.webhook_url).path:
            return False
        challenge = str(next(self.serial))
        query = {"mode": "subscribe", "verify_token": verify_token, "challenge": challenge}
        try:
            async with self._client.get(
                self.webhook_url, params={f"hub.{name}": value for name, value in query.items()}
            ) as response:
                return response.status == 200 and await response.text() == challenge
        except aiohttp.ClientError:
            return False

    def authorize(self, request: web.Request, *, as_app: bool = False) -> None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer" or not (given == self.app.token if as_app else self.accepts(given)):
            raise Refusal("bad token", self.bad_token())

    def accepts(self, token: str) -> bool:
        return token == self.token

    def bad_token(self) -> web.Response:
        return error(190, "Error validating access token", status=self.bad_token_status)

    async def _graph(self, request: web.Request) -> web.Response:
        path, asked = request.match_info["path"], await graph.read(request)
        method = asked.arguments.get("method", request.method)
        edge = path.partition("/")[2]
        call = Call(edge or f"{method} {path}", asked.arguments)
        if (method, edge) == ("POST", "messages"):
            asked.room, typing = self.addressee(asked.arguments)
            call.name, call.room, call.writes = "typing" if typing else edge, asked.room, not typing

        async def act() -> web.Response:
            self.authorize(request, as_app=self.app.needs_app_token(path))
            handler = self.endpoints().get((method, path)) or (method == "GET" and self.node(path))
            if not handler:
                rule = f"Unsupported {method.lower()} request"
                raise Refusal(rule, error(100, rule, 33))
            try:
                return web.json_response(await handler(asked))
            except (KeyError, TypeError, AttributeError, ValueError) as cause:
                raise Refusal(f"malformed: {cause!r}", error(100, "Invalid parameter")) from None

        return await self.answer(request, call, act)

    async def _file(self, request: web.Request) -> web.Response:
        call = Call("download", {"id": request.match_info["id"]})
        return await self.answer(request, call, lambda: self.serve_file(request))
