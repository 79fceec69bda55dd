"""A job in a worker's hands, and what its handler may say of it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence

from pydantic import BaseModel

from gateway.queue.lease import Lease
from gateway.store import jobs
from gateway.store.database import Transaction, Work
from gateway.store.jobs import JobRow, State


class SetAside(Exception):
    """Put the job back in another state, as if it had not been tried."""

    def __init__(self, state: State) -> None:
        self.state = state


class Postponed(Exception):
    """The gateway is shutting down: leave the job, with its checkpoints, for the next start."""


class Failed(Exception):
    """The job is a dead letter. If it is retried, it goes on without the checkpoints in `redo`."""

    def __init__(self, reason: str, redo: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.redo = redo


class Job:
    def __init__(self, row: JobRow, checkpoints: dict[str, str], lease: Lease) -> None:
        self.row = row
        self.attempts = row.attempts + 1
        self.reference = f"TL-{row.id}"
        """Shown in a failure notice, and on the log lines that explain it."""
        self.lease = lease
        self.run = lease.run
        self.stopped = asyncio.Event()
        """Set when a person stops the job's run."""
        if row.stopped:
            self.stopped.set()
        self._checkpoints = checkpoints
        self._deferred: list[Work[object]] = []

    def saved[ModelT: BaseModel](self, name: str, model: type[ModelT]) -> ModelT | None:
        """What this or an earlier attempt saved under `name`."""
        value = self._checkpoints.get(name)
        return model.model_validate_json(value) if value else None

    async def save(self, name: str, value: BaseModel, *together: Work[object]) -> None:
        """Store a checkpoint, and do the work in `together`, in one transaction."""
        text = value.model_dump_json()

        def write(sql: Transaction) -> None:
            jobs.save_checkpoint(sql, self.row.id, name, text)
            for work in together:
                work(sql)

        await self.run(write)
        self._checkpoints[name] = text

    def defer(self, work: Work[object]) -> None:
        self._deferred.append(work)

    async def save_answer(self, name: str, value: BaseModel, *together: Work[object]) -> None:
        """`save` with the runtime's deferred writes. Delivery then has attempts of its own."""
        deferred, self._deferred = self._deferred, []
        await self.save(name, value, *deferred, *together, self.count_progress)

    def count_progress(self, sql: Transaction) -> None:
        """A job that gets further is not poisonous, however often the process dies under it."""
        jobs.set_attempts(sql, self.row.id, 1)


class Handler(ABC):
    @abstractmethod
    async def handle(self, job: Job) -> None:
        """Do the job, going on from its checkpoints. Any other exception costs it an attempt."""

    async def give_up(self, job: Job) -> None:
        """Its attempts are used up: tell whoever waits for it. May raise `Failed`."""
        return
