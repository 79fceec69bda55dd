"""A node's hold on a lane. On one machine it lasts until it is given back."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext

from gateway.backoff import backoff
from gateway.store import leases
from gateway.store.database import CommitInDoubt, Database, StoreUnavailable, Transaction, Work

log = logging.getLogger(__name__)


class Lease:
    def __init__(self, database: Database, lane: str, node: str) -> None:
        self.database = database
        self.lane = lane
        self.fence: int | None = None
        self._node = node

    def take(self, sql: Transaction) -> bool:
        """False while another node holds the lane."""
        self.fence = leases.take(sql, self.lane, self._node, math.inf)
        return self.fence is not None

    def calling(self) -> AbstractAsyncContextManager[None]:
        """Around each call to a platform, which knows nothing of fencing numbers."""
        return nullcontext()

    def guard(self, sql: Transaction) -> None:
        leases.check(sql, self.lane, self.fence)

    async def run[T](self, work: Work[T]) -> T:
        """Write under the lease, once, waiting out a store that is full or away."""
        waits, doubt = backoff(), None

        def once(sql: Transaction) -> T:
            result: T = doubt.result if doubt and doubt.committed else work(sql)
            return result

        while True:
            try:
                return await self.database.run(once, self.guard)
            except StoreUnavailable as error:
                if isinstance(error, CommitInDoubt) and not (doubt and doubt.committed):
                    doubt = error
                log.warning("Waiting for the store: %s", error)
                await asyncio.sleep(next(waits))


class Leases:
    def __init__(self, database: Database, node: str) -> None:
        self._database = database
        self._node = node

    @contextmanager
    def holding(self, lane: str) -> Iterator[Lease]:
        """For the block to take. It ends in `LeaseLost` if another node takes the lane away."""
        yield Lease(self._database, lane, self._node)

    async def in_turn(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """Do `work` on one node at a time. It begins again wherever its lease goes."""
        await work()
