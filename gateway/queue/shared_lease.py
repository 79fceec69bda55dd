"""Leases in a shared store. They run out unless renewed, and losing one ends its holder's work."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

from gateway.queue.lease import Lease, Leases
from gateway.store import leases
from gateway.store.database import Database, StoreUnavailable, Transaction, current_holder
from gateway.store.leases import LeaseLost
from gateway.store.postgres import storable

log = logging.getLogger(__name__)

LEASE_SECONDS = 12.0
RENEW_SECONDS = 2.0
# A holder trusts its lease for less long than others respect it, since their clocks differ.
TRUSTED_SECONDS = 9.0
# When the store comes back, every lease may have run out. Their holders get the first word.
_CALM_SECONDS = 4.0


class SharedLease(Lease):
    def __init__(self, database: Database, lane: str, node: str, *, take_over: bool) -> None:
        super().__init__(database, lane, node)
        self.trusted_until = 0.0
        self.lost = False
        self.ended = False
        self._take_over = take_over
        self._loop = asyncio.get_running_loop()
        self._holder = asyncio.current_task()
        self._callers: list[asyncio.Task[Any] | None] = []
        self._watchdog: asyncio.TimerHandle | None = None

    def take(self, sql: Transaction) -> bool:
        self.trusted_until = time.time() + TRUSTED_SECONDS
        self.fence = leases.take(
            sql, self.lane, self._node, LEASE_SECONDS, take_over=self._take_over
        )
        return self.fence is not None

    def guard(self, sql: Transaction) -> None:
        try:
            super().guard(sql)
        except LeaseLost:
            self._loop.call_soon_threadsafe(self.lose)
            raise

    @property
    def binds(self) -> bool:
        """A task that outlives the block inherits the lease, and is bound only if it was lost."""
        return self.fence is not None and (self.lost or not self.ended)

    def lose(self) -> None:
        if not (self.lost or self.ended):
            self.lost = True
            for task in filter(None, {self._holder, *self._callers}):
                task.cancel()

    @asynccontextmanager
    async def calling(self) -> AsyncIterator[None]:
        while not self.lost and time.time() >= self.trusted_until:
            await asyncio.sleep(0.1)
        if self.lost:
            raise LeaseLost(self.lane)
        self._callers.append(caller := asyncio.current_task())
        if not self._watchdog:
            self._watch()
        try:
            yield
        finally:
            self._callers.remove(caller)
            if self._watchdog and not self._callers:
                self._watchdog.cancel()
                self._watchdog = None

    def _watch(self) -> None:
        """A call that was about to go out when the node was paused must not go out afterwards."""
        if (left := self.trusted_until - time.time()) > 0:
            self._watchdog = self._loop.call_later(left, self._watch)
        else:
            self.lose()


class SharedLeases(Leases):
    def __init__(self, database: Database, node: str) -> None:
        super().__init__(database, node)
        self._held: set[SharedLease] = set()
        self._store_is_away = False
        self._calm_at = 0.0

    @contextmanager
    def holding(self, lane: str) -> Iterator[Lease]:
        is_calm = not self._store_is_away and time.monotonic() >= self._calm_at
        lease = SharedLease(self._database, storable(lane), self._node, take_over=is_calm)
        self._held.add(lease)
        token = current_holder.set(lease)
        try:
            yield lease
        except asyncio.CancelledError:
            if lease.lost and (task := asyncio.current_task()) and not task.uncancel():
                raise LeaseLost(lane) from None
            raise
        finally:
            lease.ended = True
            current_holder.reset(token)
            self._held.discard(lease)

    async def if_free(self, name: str, work: Callable[[], Awaitable[object]]) -> bool:
        """Do `work` unless another node is at it. True if it was done to its end."""
        with suppress(LeaseLost, StoreUnavailable), self.holding(name) as lease:
            if await self._database.run(lease.take):
                await work()
                return True
        return False

    async def in_turn(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        while not await self.if_free(name, work):
            await asyncio.sleep(RENEW_SECONDS)

    async def keep(self) -> None:
        while True:
            try:
                await self._renew()
            except StoreUnavailable as error:
                if not self._store_is_away:
                    log.error("Cannot renew this node's leases: %s", error)
                self._store_is_away = True
                await asyncio.sleep(RENEW_SECONDS / 4)
                continue
            if self._store_is_away:
                log.info("The database is back")
                self._store_is_away, self._calm_at = False, time.monotonic() + _CALM_SECONDS
            await asyncio.sleep(RENEW_SECONDS)

    async def give_back(self) -> None:
        with suppress(StoreUnavailable):
            await self._database.run(partial(leases.release_node, node=self._node))

    async def _renew(self) -> None:
        # The store keeps the order of calls, so each of these has been asked for by then.
        held, started = list(self._held), time.time()

        def renew(sql: Transaction) -> dict[str, int]:
            fences = leases.renew(sql, self._node, LEASE_SECONDS)
            for abandoned in fences.keys() - {lease.lane for lease in held}:
                leases.release(sql, abandoned)
            return fences

        fences = await self._database.run(renew)
        for lease in held:
            if lease.fence is not None and fences.get(lease.lane) != lease.fence:
                lease.lose()
            else:
                lease.trusted_until = started + TRUSTED_SECONDS
