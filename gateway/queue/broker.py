"""The one consumer loop, and the health of whichever broker it runs over.

A message asks a node to work on a lane. Attempts are counted in the store, so a message that
comes twice, late or never costs only time.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress

from gateway.queue.transports import open_transport
from gateway.queue.transports.base import EXTEND_SECONDS, VARIABLE, Delivery, Transport
from gateway.queue.workers import Workers
from gateway.settings import Settings
from gateway.store.database import StoreUnavailable

log = logging.getLogger(__name__)

# Within the shortest deadline that a platform gives for its acknowledgement.
_PUBLISH_SECONDS = 2.5
_CALL_SECONDS = 5
_PROBE_SECONDS = 2
_RETRY_SECONDS = 0.5


class Broker:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.problem: str | None = f"{transport.name} is not connected yet"
        self._logged = False
        self._carrying: set[asyncio.Task[bool]] = set()

    def require(self) -> None:
        if self.problem:
            raise StoreUnavailable(self.problem)

    async def probe(self) -> None:
        if await self._call(self.transport.prepare()):
            if self._logged:
                log.info("%s is back", self.transport.name)
            self.problem, self._logged = None, False

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self.problem else _PROBE_SECONDS)
            await self.probe()

    async def publish(self, lanes: Sequence[str]) -> None:
        self.require()
        calls = (self.transport.publish(lane) for lane in dict.fromkeys(lanes))
        if not all(await asyncio.gather(*(self._call(each, _PUBLISH_SECONDS) for each in calls))):
            raise StoreUnavailable(self.problem)

    async def consume(self, workers: Workers, has_room: Callable[[], bool]) -> None:
        """Ends once the workers are draining and every message is acknowledged or released."""
        try:
            while not workers.draining:
                if self.problem:
                    await asyncio.sleep(_RETRY_SECONDS / 4)
                else:
                    await self._call(self._receive(workers, has_room), None)
            await asyncio.gather(*self._carrying)
        finally:
            for task in self._carrying:
                task.cancel()

    async def carry(self, delivery: Delivery, workers: Workers) -> bool:
        """Keep the claim while the lane is worked on. False if the message is to come again."""
        task = workers.attend(delivery.lane)
        while task and not (await asyncio.wait([task], timeout=EXTEND_SECONDS))[0]:
            await _try(delivery.extend())
        if task and not task.cancelled() and task.result():
            await _try(delivery.acknowledge())
            return True
        if not workers.draining:
            await asyncio.sleep(_RETRY_SECONDS)  # The store is away.
        await _try(delivery.release())
        return False

    async def close(self) -> None:
        await _try(self.transport.close())

    async def _receive(self, workers: Workers, has_room: Callable[[], bool]) -> None:
        async with aclosing(self.transport.receive()) as batches:
            async for batch in batches:
                for delivery in batch:
                    task = asyncio.create_task(self.carry(delivery, workers))
                    self._carrying.add(task)
                    task.add_done_callback(self._carrying.discard)
                await asyncio.sleep(0)
                while not (has_room() or workers.draining):
                    await asyncio.sleep(0.05)
                if workers.draining:
                    return

    async def _call(self, call: Awaitable[None], seconds: float | None = _CALL_SECONDS) -> bool:
        try:
            async with asyncio.timeout(seconds):
                await call
        except Exception as error:
            cause = str(error).partition("\n")[0] or "it does not answer"
            self.problem = f"{self.transport.name} is unavailable: {cause}"
            if not self._logged:
                log.error("%s", self.problem)
            self._logged = True
            return False
        return True


async def _try(call: Awaitable[None]) -> None:
    """If word about a message is lost, the broker delivers it again, which does no harm."""
    with suppress(Exception):
        async with asyncio.timeout(_CALL_SECONDS):
            await call


async def check_broker(settings: Settings) -> None:
    """Raises `OperatorError` unless the broker can be used. It consumes nothing."""
    broker = Broker(open_transport(settings))
    await broker.probe()
    await broker.close()
    if broker.problem:
        raise StoreUnavailable(f"{broker.problem}. Check {VARIABLE}.")
