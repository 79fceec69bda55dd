"""What every simulator shares: its server, its record of calls, quotas and injected faults."""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import aiohttp
from aiohttp import web

from gateway.simulators.room import Person, Room, Shown, Upload

FaultKind = Literal[
    "throttle",  # the platform's own rate refusal, demanding `Fault.seconds` where it can
    "outage",  # a 5xx, and nothing is done
    "revoked",  # the credentials are refused
    "permanent",  # the chat can no longer be written to
    "too_long",  # the text is refused for its size
    "hang",  # nothing is done, and no response comes
    "slow",  # it is done, and the response comes after `Fault.seconds`
    "lost",  # it is done, and the connection drops
]


@dataclass
class Call:
    """One request to the platform's API."""

    name: str
    arguments: Mapping[str, Any]
    writes: bool = False
    """It creates or changes a message that lasts: not typing, a draft or a read."""
    room: Room | None = None
    at: float = field(default_factory=lambda: time.time())
    refusal: str = ""
    """Why the platform's own rules refused it."""
    fault: FaultKind | None = None


@dataclass
class Fault:
    kind: FaultKind
    times: float = 1
    seconds: float = 5
    when: Callable[[Call], bool] = lambda call: call.writes


class Refusal(Exception):
    """Raised by a handler when the call breaks one of the platform's rules."""

    def __init__(self, reason: str, response: web.Response) -> None:
        super().__init__(reason)
        self.response = response


@dataclass
class Delivery:
    """One webhook call, signed, which can be posted any number of times."""

    body: bytes
    headers: dict[str, str]
    status: int = 0
    """Of the last attempt: 0 if the gateway could not be reached, or polls for events."""
    response: bytes = b""


def uploaded(part: web.FileField) -> Upload:
    with part.file:
        return Upload(part.filename, part.content_type, part.file.read())


class Simulator(ABC):
    name: str
    has_groups = True
    people: Sequence[Person]
    """Some people to begin with, all admitted by `environment`."""

    def __init__(self) -> None:
        self.url = ""
        self.webhook_url = ""
        self.latency = 0.0
        self.quotas = True
        self.rooms: dict[str, Room] = {}
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self.on_call: Callable[[Call], None] = lambda call: None
        self.serial = itertools.count(1)
        self._windows: dict[str, deque[float]] = defaultdict(deque)
        self._background: set[asyncio.Task[object]] = set()

    @abstractmethod
    def routes(self) -> Sequence[web.RouteDef]:
        """The platform's API. Each handler passes through `answer`."""

    @abstractmethod
    def environment(self) -> dict[str, str]:
        """The settings that point a gateway at this simulator and admit its people."""

    @abstractmethod
    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        """The platform's own reply for `throttle`, `outage`, `revoked`, `permanent`, `too_long`."""

    @abstractmethod
    def person(self, name: str) -> Person:
        """One more person, with a new id, whom `environment` admits too."""

    @abstractmethod
    def room(self, person: Person | None = None, *, group: bool = False) -> Room:
        """A new conversation: a direct chat with a person (by default a new one), or a group."""

    @abstractmethod
    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
    ) -> Delivery:
        """Add a person's message to the room. `mention` addresses the bot in a group."""

    @abstractmethod
    def forged(self, delivery: Delivery) -> Delivery:
        """The same call from someone who lacks the secret."""

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: Mapping[str, str | list[str]] | None = None,
    ) -> Delivery:
        """Press a button. `values` fills the inputs by their labels, with choices by label."""
        raise LookupError(f"{self.name} has no buttons")

    def shows_stop(self, room: Room) -> bool:
        """Whether the platform's own stop button is showing."""
        return False

    async def press_stop(self, room: Room, person: Person | None = None) -> None:
        """Press the platform's own stop button."""
        raise LookupError(f"{self.name} has no stop button")

    async def say(self, room: Room, text: str, **options: Any) -> Delivery:
        """`write`, then `deliver`."""
        return await self.deliver(self.write(room, text, **options))

    async def deliver(self, delivery: Delivery) -> Delivery:
        try:
            async with self._client.post(
                self.webhook_url, data=delivery.body, headers=delivery.headers
            ) as response:
                delivery.status, delivery.response = response.status, await response.read()
        except aiohttp.ClientError, TimeoutError:
            delivery.status = 0
        return delivery

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        """What the platform does by itself, such as an echo. It ends with the simulator."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def calls_to(self, name: str) -> list[Call]:
        return [call for call in self.calls if call.name == name]

    @property
    def refusals(self) -> list[Call]:
        return [call for call in self.calls if call.refusal]

    def over_quota(self, scope: str, count: int, seconds: float) -> float:
        """Count a call against a sliding window: 0 if it fits, else the seconds until it would."""
        if not self.quotas:
            return 0
        now, window = time.monotonic(), self._windows[f"{scope}/{seconds}"]
        while window and window[0] <= now - seconds:
            window.popleft()
        if len(window) >= count:
            return window[0] + seconds - now
        window.append(now)
        return 0

    async def answer(
        self, request: web.Request, call: Call, act: Callable[[], Awaitable[web.Response]]
    ) -> web.Response:
        """Record the call, then let a fault or `act` answer it."""
        self.calls.append(call)
        fault = next((each for each in self.faults if each.times > 0 and each.when(call)), None)
        if fault:
            fault.times -= 1
            call.fault = fault.kind
        await self._travel()
        if fault and fault.kind == "hang":
            await asyncio.Event().wait()
        if fault and fault.kind not in ("slow", "lost"):
            response = self.fault_response(fault, call)
        else:
            try:
                response = await act()
            except Refusal as refusal:
                call.refusal, response = str(refusal), refusal.response
        self.on_call(call)
        if fault and fault.kind == "slow":
            await asyncio.sleep(fault.seconds)
        if fault and fault.kind == "lost" and request.transport:
            request.transport.abort()
        await self._travel()
        return response

    async def _travel(self) -> None:
        if self.latency:
            await asyncio.sleep(self.latency / 2)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=128 * 2**20)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            timeout=aiohttp.ClientTimeout(total=30),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self._client.close()
