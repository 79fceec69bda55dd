"""Writes that the runtime makes on behalf of whichever job is running it."""

from contextvars import ContextVar
from typing import Protocol

from gateway.store.database import Database, Work


class Checkpoints(Protocol):
    async def run[T](self, work: Work[T]) -> T: ...

    def defer(self, work: Work[object]) -> None: ...


current_job: ContextVar[Checkpoints | None] = ContextVar("current_job", default=None)


async def write_now[T](database: Database, work: Work[T]) -> T:
    """Commit at once, unless the running job has lost its lease."""
    return await (current_job.get() or database).run(work)


async def write_with_answer(database: Database, work: Work[object]) -> None:
    """Commit together with the running job's answer, so that a crash keeps both or neither."""
    if job := current_job.get():
        job.defer(work)
    else:
        await database.run(work)
