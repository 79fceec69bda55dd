"""One node's workers among several: what it takes on, and what it hears from the others."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from gateway.queue.broker import Broker
from gateway.queue.shared_lease import SharedLeases
from gateway.queue.transports import open_transport
from gateway.queue.workers import SWEEP_SECONDS, Workers, is_express
from gateway.settings import Settings
from gateway.store import jobs, rates
from gateway.store.checkpoint import current_job
from gateway.store.database import Database, StoreUnavailable, Transaction
from gateway.store.postgres import storable

# How soon a stop or a demanded wait is heard of, and work is found when there is no broker.
_LISTEN_SECONDS = 0.2
# Work that is younger than this is left for the broker to hand out.
_UNANNOUNCED_SECONDS = 2
# So that a backlog is spread over the nodes, and not taken by the first to look.
_SHARE = 100
_HAND_OVER_SECONDS = 3


class SharedWorkers(Workers):
    leases: SharedLeases

    def __init__(
        self,
        database: Database,
        node: str,
        settings: Settings,
        adopt_pauses: Callable[[Sequence[rates.Pause]], None],
    ) -> None:
        super().__init__(database, SharedLeases(database, node), settings.max_runs)
        self.broker = Broker(open_transport(settings)) if settings.queue_url else None
        self.takes_work = settings.role != "ingress"
        self._has_backlog = False
        """Work waits in the store for a place, and what is new must not pass it."""
        self._adopt_pauses = adopt_pauses
        self._publishing: set[asyncio.Task[None]] = set()
        self._consuming: asyncio.Task[None] | None = None

    def wake(self, lane: str) -> None:
        if not self._take_here(lane) and self.broker:
            task = asyncio.create_task(self._publish_or_leave(self.broker, lane))
            self._publishing.add(task)
            task.add_done_callback(self._publishing.discard)

    async def announce(self, lanes: Sequence[str]) -> None:
        if self.broker and not current_job.get():
            await self.broker.publish([lane for lane in lanes if not self._take_here(lane)])
        else:
            await super().announce(lanes)

    def attend(self, lane: str) -> asyncio.Task[bool] | None:
        return super().attend(storable(lane))

    def broker_problem(self) -> str | None:
        return self.broker.problem if self.broker else None

    async def start(self) -> None:
        if self.broker:
            await self.broker.probe()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.keep_up() if self.takes_work else self.leases.keep())
            if self.broker:
                tasks.create_task(self.broker.watch())
            if self.takes_work:
                tasks.create_task(self._sweep())
            if self.broker and self.takes_work:
                self._consuming = tasks.create_task(self.broker.consume(self, self._has_room))

    async def keep_up(self) -> None:
        """All that must go on while this node holds any lane."""
        await asyncio.gather(self.leases.keep(), self._listen())

    async def drain(self, seconds: float) -> None:
        await super().drain(seconds)
        await self.finish_announcing()
        if self._consuming:
            await asyncio.wait([self._consuming], timeout=_HAND_OVER_SECONDS)

    async def finish_announcing(self) -> None:
        await asyncio.gather(*self._publishing)

    async def close(self) -> None:
        await self.leases.give_back()
        if self.broker:
            await self.broker.close()

    def _has_room(self) -> bool:
        return self._room > 0

    def _take_here(self, lane: str) -> bool:
        """Stops and clicks wait for no broker and for no free place."""
        if not self.takes_work:
            return False
        self._has_backlog |= not self._has_room()
        is_next = not self._has_backlog and (lane in self._tasks or not self.broker)
        return bool((is_next or is_express(lane)) and self.attend(lane))

    def _goes_on(self, lane: str) -> bool:
        """A busy conversation takes its turn with the backlog, by the age of its next job."""
        return not self._has_backlog or is_express(lane)

    @staticmethod
    async def _publish_or_leave(broker: Broker, lane: str) -> None:
        with suppress(StoreUnavailable):
            await broker.publish([lane])

    async def _sweep(self) -> None:
        waited = _UNANNOUNCED_SECONDS if self.broker else 0
        while not self.draining:
            with suppress(StoreUnavailable):
                lanes = await self._database.run(partial(jobs.unattended_lanes, waited=waited))
                room = min(_SHARE, self._room)
                self._has_backlog = len(lanes) > max(room, 0)
                for place, lane in enumerate(lanes):
                    if place < room or is_express(lane):
                        self.attend(lane)
            await (asyncio.sleep(SWEEP_SECONDS) if self.broker else _next_beat())

    async def _listen(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                stops, pauses = await self._database.run(_news)
                self._adopt_pauses(pauses)
                for lane, job in stops:
                    self.stop(lane, job)
            await _next_beat()


def _news(sql: Transaction) -> tuple[list[tuple[str, int]], list[rates.Pause]]:
    return jobs.stopped_lanes(sql), rates.pauses(sql)


async def _next_beat() -> None:
    """Whoever waits for it wakes together, and so shares one transaction."""
    await asyncio.sleep(_LISTEN_SECONDS - time.monotonic() % _LISTEN_SECONDS + 0.001)
