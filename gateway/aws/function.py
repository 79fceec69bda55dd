"""A node inside a Lambda function. It is frozen between calls, so it holds nothing then."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Protocol, cast

from starlette.types import Receive, Scope, Send

from gateway import api
from gateway.app import create_app
from gateway.aws.schedule import do_what_is_due
from gateway.errors import OperatorError
from gateway.node import Gateway, running
from gateway.queue.topology import uses_sqs
from gateway.store.addresses import needs_extra
from gateway.variables import GATEWAY

with needs_extra("aws", "AWS Lambda"):
    from mangum import Mangum

    from gateway.aws import sockets
    from gateway.queue.transports.sqs import SqsDelivery, SqsTransport
with needs_extra("postgres", "AWS Lambda"):
    from gateway.queue.shared_workers import SharedWorkers

Event = dict[str, Any]
# Shares of a worker's time. A job starts only early, so that its longest run and its reply fit.
_STARTING_SHARE = 0.1
_RUN_SHARE = 0.7
_PUTTING_BACK_SHARE, _PUTTING_BACK_SECONDS = 0.1, 10


class Context(Protocol):
    def get_remaining_time_in_millis(self) -> int: ...


class _Triggered(SqsDelivery):
    async def acknowledge(self) -> None:
        """Lambda deletes whatever is not reported as failed."""


class Function:
    def __init__(self, environment: Mapping[str, str], context: Context) -> None:
        given = GATEWAY.load(environment)
        if not uses_sqs(given):
            raise OperatorError("On Lambda, set THREADLINE_QUEUE_URL to sqs://queue-name.")
        longest_run = min(given.max_run_seconds, _RUN_SHARE * _seconds_left(context))
        # As ingress, it starts no work but what an SQS event hands it, and publishes all the rest.
        fixed = {"THREADLINE_ROLE": "ingress", "THREADLINE_MAX_RUN_SECONDS": str(longest_run)}
        self._app = create_app(environment={**environment, **fixed})
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        started: asyncio.Future[Gateway] = self._loop.create_future()
        self._living = self._loop.create_task(self._live(started))
        self._gateway = self._loop.run_until_complete(started)
        self.settings = self._gateway.settings
        self._workers = cast(SharedWorkers, self._gateway.workers)
        assert self._workers.broker
        self._broker = self._workers.broker
        self._mangum = Mangum(self._serve, lifespan="off")

    def ingress(self, event: Event, context: Any) -> dict[str, Any]:
        return self._mangum(event, context)

    def socket(self, event: Event) -> dict[str, Any]:
        return self._invoke(sockets.receive(self._gateway, event))

    def worker(self, event: Event, context: Context) -> dict[str, Any]:
        records = event["Records"]
        done = self._invoke(self._work(records, context))
        failed = [each for each, is_done in zip(records, done, strict=True) if not is_done]
        return {"batchItemFailures": [{"itemIdentifier": each["messageId"]} for each in failed]}

    def tick(self, context: Context) -> None:
        self._invoke(self._tick(context))

    def close(self) -> None:
        self._living.cancel()
        self._loop.run_until_complete(asyncio.wait([self._living]))
        self._loop.close()
        asyncio.set_event_loop(None)

    async def _live(self, started: asyncio.Future[Gateway]) -> None:
        try:
            async with running(self._app.state.config, on_demand=True) as gateway:
                self._app.state.gateway = gateway
                async with api.running(gateway):
                    started.set_result(gateway)
                    await asyncio.Event().wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    def _invoke[T](self, work: Awaitable[T]) -> T:
        async def invocation() -> T:
            async with self._awake():
                return await work

        return self._loop.run_until_complete(invocation())

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._awake(probe=scope["path"] == "/readyz"):
            await self._app(scope, receive, send)

    @asynccontextmanager
    async def _awake(self, *, probe: bool = False) -> AsyncIterator[None]:
        if probe or self._broker.problem:
            await self._broker.probe()
        try:
            yield
        finally:
            await self._workers.finish_announcing()
            await self._gateway.database.settle()

    @asynccontextmanager
    async def _holding_leases(self) -> AsyncIterator[None]:
        keeping = asyncio.create_task(self._workers.keep_up())
        try:
            yield
        finally:
            keeping.cancel()
            await asyncio.wait([keeping])
            await self._workers.leases.give_back()

    async def _work(self, records: list[Event], context: Context) -> list[bool]:
        if not records:
            return []
        transport, workers = cast(SqsTransport, self._broker.transport), self._workers
        deliveries = [
            _Triggered(transport, each["body"], each["receiptHandle"]) for each in records
        ]
        async with self._holding_leases():
            carrying = [asyncio.create_task(self._broker.carry(d, workers)) for d in deliveries]
            # The trigger hid them for the function's whole timeout, too long to wait after a crash.
            await asyncio.gather(*(each.extend() for each in deliveries), return_exceptions=True)
            await asyncio.wait(carrying, timeout=_STARTING_SHARE * _seconds_left(context))
            try:
                await workers.drain(_seconds_to_use(context))
                return await asyncio.gather(*carrying)
            finally:
                workers.draining = False

    async def _tick(self, context: Context) -> None:
        async with self._holding_leases():
            with suppress(TimeoutError):
                async with asyncio.timeout(_seconds_to_use(context)):
                    await do_what_is_due(self._gateway, self._workers)


def _seconds_left(context: Context) -> float:
    return context.get_remaining_time_in_millis() / 1000


def _seconds_to_use(context: Context) -> float:
    left = _seconds_left(context)
    return max(0, left - max(_PUTTING_BACK_SHARE * left, min(_PUTTING_BACK_SECONDS, left / 4)))
