"""Calls to one chat: within budget, repeated when they must be, and never blindly."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from adapters.contract.chat import Content, Operation
from adapters.contract.errors import (
    OutcomeUnknown,
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    Wait,
)
from adapters.contract.inbound import Conversation
from gateway.accounts import Account
from gateway.backoff import MAX_FAULTS, PATIENCE_SECONDS, backoff
from gateway.queue.job import Job
from gateway.store import jobs
from gateway.tracing import span

log = logging.getLogger(__name__)

type Call[T] = Callable[[], Awaitable[T]]
# A send without a response is repeated once: a rare duplicate is better than a hole.
_MAX_UNANSWERED = 2
_MOMENT_SECONDS = 3


class Line:
    def __init__(self, job: Job, account: Account, conversation: Conversation) -> None:
        self.job = job
        self.account = account
        self.conversation = conversation
        self.chat = account.adapter.chat(conversation)
        self.budgets = account.budgets
        self._throttle_waits = backoff(60)

    def spare_in(self, operation: Operation) -> float:
        return self.budgets.spare_in(self.chat.rates(operation))

    async def attempt[T](self, operation: Operation, call: Call[T]) -> T:
        """Make the call once, when its budget allows."""
        slot = await self.budgets.take(self.chat.rates(operation))
        try:
            async with self.job.lease.calling():
                with span(operation.name.lower(), account=self.account.name):
                    result = await call()
        except PlatformError as error:
            self.account.health.call_failed(error)
            await self.account.heed(error, self._throttle_waits)
            raise
        finally:
            slot.end(used=True)
        self.account.health.call_succeeded()
        return result

    async def briefly[T](self, operation: Operation, call: Call[T]) -> T | None:
        """For a call that is worth only a moment, and that nothing depends on."""
        try:
            async with asyncio.timeout(_MOMENT_SECONDS):
                return await self.attempt(operation, call)
        except (PlatformError, TimeoutError) as error:
            log.info("%s went without %s: %r", self.job.reference, operation.name, error)
            return None

    async def persist[T](
        self,
        operation: Operation,
        call: Call[T],
        through: tuple[type[PlatformError], ...] = (Wait, OutcomeUnknown),
        *,
        max_faults: int | None = MAX_FAULTS,
    ) -> T:
        """Repeat the call while it fails in one of the ways in `through`.

        It is given up, as `Permanent`, after `max_faults` failures while other calls work.
        """
        waits, deadline, faults = backoff(), time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            try:
                return await self.attempt(operation, call)
            except through as error:
                if not (isinstance(error, Wait) and error.seconds):
                    await asyncio.sleep(next(waits))
                    if max_faults and not isinstance(error, Throttled):
                        faults += await self._was_answering()
                if faults == max_faults or time.monotonic() > deadline:
                    raise Permanent(f"the platform keeps failing on it: {error}") from None

    async def create(
        self,
        operation: Operation,
        call: Call[str | None],
        tag: str,
        content: Content | None = None,
        *,
        in_doubt_since: float = 0,
    ) -> str:
        """Make a call that must not be made twice. Returns the message's id, where it is known.

        `in_doubt_since` is when an earlier life of the job may have made it.
        """
        since, waits = in_doubt_since or time.time(), backoff()
        in_doubt, faults, unanswered = bool(in_doubt_since), 0, 0
        while True:
            if in_doubt:
                if found := await self.look_for(tag, content, since):
                    return found
                if not self.chat.finds_sends or operation is Operation.UPLOAD:
                    if unanswered >= _MAX_UNANSWERED:
                        return ""
                    self.count_doubt()
            try:
                return await self.persist(operation, call, (Wait,), max_faults=None) or ""
            except OutcomeUnknown as error:
                in_doubt = True
                await asyncio.sleep(next(waits))
                if await self._was_answering():
                    faults += 1
                    unanswered += not isinstance(error, ServerFault)
                if faults >= MAX_FAULTS:
                    raise Permanent(f"the platform keeps failing on it: {error}") from None

    def count_doubt(self) -> None:
        log.warning("%s repeats a doubtful send on %s", self.job.reference, self.account.name)
        self.account.metrics.doubtful_sends.labels(self.account.name).inc()

    async def _was_answering(self) -> bool:
        """Wait until the platform answers. False if it had been down, which explains the doubt."""
        with suppress(Permanent):
            try:
                await self.attempt(Operation.READ, self.chat.ping)
            except Wait, OutcomeUnknown:
                await self.persist(Operation.READ, self.chat.ping, max_faults=None)
                return False
        return True

    async def look_for(self, tag: str, content: Content | None, since: float) -> str | None:
        if self.chat.receipt_wait and (message_id := await self._await_receipt(tag)):
            return message_id
        with suppress(Permanent):
            return await self.persist(Operation.READ, lambda: self.chat.find(tag, content, since))
        return None

    async def _await_receipt(self, tag: str) -> str | None:
        """The attempt is handed back meanwhile: a job that only waits cannot cause a crash."""
        job, deadline = self.job, time.monotonic() + self.chat.receipt_wait
        await job.run(lambda sql: jobs.add_attempts(sql, job.row.id, -1))
        while not (message_id := await self.account.arrived(tag)) and time.monotonic() < deadline:
            await asyncio.sleep(0.25)
        await job.run(lambda sql: jobs.add_attempts(sql, job.row.id, 1))
        return message_id
