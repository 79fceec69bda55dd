"""One worker for each lane that has work, and the one count of attempts."""

import asyncio
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from gateway.queue.job import Failed, Handler, Job, Lease, Postponed, SetAside
from gateway.store import jobs, leases
from gateway.store.checkpoint import current_job
from gateway.store.database import Database, StoreUnavailable, Transaction, Work
from gateway.store.jobs import JobRow, NewJob
from gateway.tracing import span

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
_SWEEP_SECONDS = 1
_Claim = tuple[JobRow, dict[str, str]]


class Workers:
    def __init__(self, database: Database, node: str) -> None:
        self.handlers: Mapping[str, Handler] = {}
        """By the kind of job."""
        self.draining = False
        self._database = database
        self._node = node
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._running: dict[str, Job] = {}

    async def add(self, job: NewJob) -> None:
        await self._database.run(lambda sql: jobs.add(sql, job))
        self.wake(job.lane)

    def wake(self, lane: str) -> None:
        """Look for work in the lane now. A lost call costs only time: the sweep finds it too."""
        self._woken.add(lane)
        if lane not in self._tasks and not self.draining:
            self._tasks[lane] = asyncio.create_task(self._work(lane))

    def stop(self, lane: str, job_id: int) -> None:
        """Pass a stored stop on to its job, if that runs here."""
        job = self._running.get(lane)
        if job and job.row.id == job_id:
            job.stopped.set()

    async def sweep(self) -> None:
        """Find work that nobody announced: left by a crash, come due, or retried by an operator."""
        while True:
            with suppress(StoreUnavailable):
                for lane in await self._database.run(jobs.unattended_lanes):
                    self.wake(lane)
            await asyncio.sleep(_SWEEP_SECONDS)

    async def is_idle(self) -> bool:
        if self._tasks:
            return False
        return not await self._database.run(jobs.unattended_lanes) and not self._tasks

    async def drain(self, seconds: float) -> None:
        """Start nothing new, give running jobs some time, and leave the rest for the next start."""
        self.draining = True
        if tasks := list(self._tasks.values()):
            _, unfinished = await asyncio.wait(tasks, timeout=seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _work(self, lane: str) -> None:
        try:
            while lane in self._woken and not self.draining:
                self._woken.discard(lane)
                await self._empty(lane)
        except leases.LeaseLost:
            log.warning("Another node has taken over %s", lane)
        except StoreUnavailable as error:
            log.warning("Cannot take work from the store: %s", error)
        finally:
            self._running.pop(lane, None)
            del self._tasks[lane]

    async def _empty(self, lane: str) -> None:
        fence, claim = await self._database.run(partial(self._claim_lane, lane))
        if fence is None:
            return
        lease = Lease(self._database, lane, fence)
        while claim:
            job = self._running[lane] = Job(*claim, lease)
            try:
                ending = await self._perform(job)
            except asyncio.CancelledError:
                with suppress(StoreUnavailable, leases.LeaseLost):
                    await self._database.run(partial(self._put_back, job, fence))
                raise
            claim = await lease.run(partial(self._end_and_claim_next, lane, ending))

    async def _perform(self, job: Job) -> Work[None]:
        """Run one attempt, and return the write that records how it ended."""
        row = job.row
        current_job.set(job)
        try:
            if job.attempts <= MAX_ATTEMPTS:
                with span(row.kind, account=row.account, reference=job.reference):
                    await self.handlers[row.kind].handle(job)
                return partial(jobs.finish, job=row.id)
            # Saying sorry can be cut short too, and gets as many attempts.
            if job.attempts <= 2 * MAX_ATTEMPTS:
                await self.handlers[row.kind].give_up(job)
            raise Failed(f"gave up after {MAX_ATTEMPTS} attempts")
        except SetAside as aside:
            return partial(jobs.set_aside, job=row.id, state=aside.state)
        except Postponed:
            return partial(jobs.set_attempts, job=row.id, attempts=row.attempts)
        except Failed as failure:
            log.error("%s on %s failed: %s", job.reference, row.account, failure)
            return partial(_dead_letter, row.id, failure)
        except leases.LeaseLost:
            raise
        except Exception:
            log.exception("%s failed in attempt %d", job.reference, job.attempts)
            await asyncio.sleep(job.attempts)
            return lambda sql: None

    def _claim_lane(self, lane: str, sql: Transaction) -> tuple[int | None, _Claim | None]:
        fence = leases.take(sql, lane, self._node, math.inf)
        return fence, None if fence is None else self._claim_next(lane, sql)

    def _end_and_claim_next(self, lane: str, ending: Work[None], sql: Transaction) -> _Claim | None:
        ending(sql)
        return self._claim_next(lane, sql)

    def _claim_next(self, lane: str, sql: Transaction) -> _Claim | None:
        if self.draining or not (rows := jobs.upcoming(sql, lane, 1)):
            leases.release(sql, lane)
            return None
        row = rows[0]
        jobs.begin(sql, row.id)
        return row, jobs.checkpoints(sql, row.id) if row.state == "running" else {}

    @staticmethod
    def _put_back(job: Job, fence: int, sql: Transaction) -> None:
        """A deploy is not the job's fault, so it does not count as an attempt."""
        leases.check(sql, job.row.lane, fence)
        jobs.set_attempts(sql, job.row.id, job.row.attempts)
        leases.release(sql, job.row.lane)


def _dead_letter(job: int, failure: Failed, sql: Transaction) -> None:
    jobs.drop_checkpoints(sql, job, failure.redo)
    jobs.fail(sql, job, str(failure))
