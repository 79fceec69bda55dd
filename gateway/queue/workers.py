"""One worker for each lane that has work, and the one count of attempts."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from functools import partial

from gateway.queue.job import Failed, Handler, Job, Postponed, SetAside
from gateway.queue.lease import Lease, Leases
from gateway.store import jobs, leases
from gateway.store.checkpoint import current_job
from gateway.store.database import Database, StoreUnavailable, Transaction, Work
from gateway.store.jobs import JobRow, NewJob
from gateway.tracing import span

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
SWEEP_SECONDS = 1
# A crowd is let in a few at a time, behind the store's other work. So its first answers do not
# wait for its last questions, and no round of the event loop is long.
_CLAIMS_AT_ONCE = 4
type _Claim = tuple[JobRow, dict[str, str]]


class Workers:
    def __init__(self, database: Database, leases: Leases, max_runs: int) -> None:
        self.handlers: Mapping[str, Handler] = {}
        """By the kind of job."""
        self.draining = False
        self.leases = leases
        self._database = database
        self._tasks: dict[str, asyncio.Task[bool]] = {}
        self._woken: set[str] = set()
        self._running: dict[str, Job] = {}
        self._claiming = asyncio.Semaphore(_CLAIMS_AT_ONCE)
        self._places = asyncio.Semaphore(max_runs)
        self._room = max_runs
        """Free places, less those who wait for one."""

    async def add(self, job: NewJob) -> None:
        await self._database.run(lambda sql: jobs.add(sql, job))
        self.wake(job.lane)

    def wake(self, lane: str) -> None:
        """Look for work in the lane now. A lost call costs only time: the sweep finds it too."""
        self.attend(lane)

    async def announce(self, lanes: Sequence[str]) -> None:
        """`wake` for what has just arrived. Raises `StoreUnavailable` if a broker is away."""
        for lane in lanes:
            self.wake(lane)

    def broker_problem(self) -> str | None:
        return None

    def require_broker(self) -> None:
        if problem := self.broker_problem():
            raise StoreUnavailable(problem)

    def attend(self, lane: str) -> asyncio.Task[bool] | None:
        """Work on the lane here. The task says whether it is now empty or in another's hands."""
        if self.draining:
            return None
        self._woken.add(lane)
        if lane not in self._tasks:
            self._tasks[lane] = asyncio.create_task(self._work(lane))
        return self._tasks[lane]

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """One of the places for a run, in turn. A job that only waits for a platform needs none."""
        self._room -= 1
        try:
            async with self._places:
                yield
        finally:
            self._room += 1

    def stop(self, lane: str, job_id: int) -> None:
        """Pass a stored stop on to its job, if that runs here."""
        job = self._running.get(lane)
        if job and job.row.id == job_id:
            job.stopped.set()

    async def start(self) -> None:
        # This process is the folder's only server, so any lease was left by a dead one.
        await self._database.run(leases.release_all)

    async def close(self) -> None:
        return

    async def run(self) -> None:
        """Find work that nobody announced: left by a crash, come due, or retried by an operator."""
        while True:
            with suppress(StoreUnavailable):
                for lane in await self._database.run(jobs.unattended_lanes):
                    self.wake(lane)
            await asyncio.sleep(SWEEP_SECONDS)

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

    async def _work(self, lane: str) -> bool:
        try:
            while lane in self._woken and not self.draining:
                await self._empty(lane)
            return not self.draining
        except leases.LeaseLost:
            log.warning("This node has lost its lease on %s", lane)
        except StoreUnavailable as error:
            log.warning("Cannot take work from the store: %s", error)
        finally:
            self._running.pop(lane, None)
            del self._tasks[lane]
        return False

    async def _empty(self, lane: str) -> None:
        with ExitStack() as stack:
            async with nullcontext() if is_express(lane) else self._claiming:
                self._woken.discard(lane)
                lease = stack.enter_context(self.leases.holding(lane))
                claim = await self._database.run(partial(self._claim_lane, lease))
            while claim:
                job = self._running[lane] = Job(*claim, lease)
                try:
                    ending = await self._perform(job)
                except asyncio.CancelledError:
                    with suppress(StoreUnavailable, leases.LeaseLost):
                        await self._database.run(partial(_put_back, job.row), lease.guard)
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

    def _claim_lane(self, lease: Lease, sql: Transaction) -> _Claim | None:
        return self._claim_next(lease.lane, sql) if lease.take(sql) else None

    def _end_and_claim_next(self, lane: str, ending: Work[None], sql: Transaction) -> _Claim | None:
        ending(sql)
        if self._goes_on(lane):
            return self._claim_next(lane, sql)
        leases.release(sql, lane)
        return None

    def _goes_on(self, lane: str) -> bool:
        return True

    def _claim_next(self, lane: str, sql: Transaction) -> _Claim | None:
        if self.draining or not (rows := jobs.upcoming(sql, lane, 1)):
            leases.release(sql, lane)
            return None
        row = rows[0]
        jobs.begin(sql, row.id)
        return row, jobs.checkpoints(sql, row.id) if row.state == "running" else {}


def signals_of(lane: str) -> str:
    """Stops and clicks skip the line by having their own."""
    return f"{lane} signals"


def is_express(lane: str) -> bool:
    return lane.endswith(signals_of(""))


def _put_back(row: JobRow, sql: Transaction) -> None:
    """A deploy is not the job's fault, so it does not count as an attempt."""
    jobs.set_attempts(sql, row.id, row.attempts)
    leases.release(sql, row.lane)


def _dead_letter(job: int, failure: Failed, sql: Transaction) -> None:
    jobs.drop_checkpoints(sql, job, failure.redo)
    jobs.fail(sql, job, str(failure))
