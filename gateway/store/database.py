"""The connection to the store: one thread, with the commits of concurrent callers grouped."""

import asyncio
from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, Protocol

from gateway.errors import OperatorError
from runtime.tap import Tap

# A commit's callers all go on in one round of the event loop, which must stay short.
_MAX_BATCH = 32
# In a crowd, work waits this long for company, since a commit costs more than what it holds.
_GATHER_SECONDS = 0.01


class StoreUnavailable(OperatorError):
    """The store cannot be read or written now: a full disk, a lost server."""


class CommitInDoubt(StoreUnavailable):
    """The server was lost during the commit. The next transaction finds out how that ended."""

    committed = False
    result: Any = None
    """What the work returned."""


class Rows(list[Any]):
    """A statement's whole result, as named tuples."""

    rowcount = 0
    """How many rows the statement changed."""

    def __init__(self, columns: Iterable[str] = (), rows: Iterable[Iterable[Any]] = ()) -> None:
        super().__init__(map(_row_type(*columns)._make, rows))

    def first(self) -> Any:
        return self[0] if self else None

    def scalar(self) -> Any | None:
        return self[0][0] if self else None

    def scalars(self) -> list[Any]:
        return [row[0] for row in self]


@cache
def _row_type(*columns: str) -> Any:
    return namedtuple("Row", columns, rename=True)


class Transaction(Protocol):
    def __call__(self, sql: str, /, **values: object) -> Rows:
        """Run SQL that both SQLite and PostgreSQL accept, with `:name` parameters."""


type Work[T] = Callable[[Transaction], T]
type Outcome = tuple[Any, Exception | None]
type _Queued = tuple[Work[Any], asyncio.Future[Any]]


class Holder(Protocol):
    """A lease that can be lost. All of its task's work goes through it, and so is fenced."""

    @property
    def binds(self) -> bool: ...

    async def run[T](self, work: Work[T]) -> T: ...


current_holder: ContextVar[Holder | None] = ContextVar("current_holder", default=None)


class Database(ABC):
    shared = False
    """Whether other nodes may be using the same store."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._urgent: list[_Queued] = []
        self._waiting: list[_Queued] = []
        self._writer: asyncio.Task[None] | None = None
        self._due = asyncio.Event()

    async def run[T](
        self, work: Work[T], guard: Work[None] | None = None, *, urgent: bool = False
    ) -> T:
        """Run `work` atomically, with no other writer at once, and return when it is on disk.

        It runs on the store's thread, perhaps twice, so it must touch nothing but the store.
        It is done even if the caller is cancelled meanwhile. `guard` runs first, and may raise.
        `urgent` work, which a platform or many replies wait for, skips the line.
        """
        if guard:
            work = partial(_guarded, guard, work)
        elif (holder := current_holder.get()) and holder.binds:
            return await holder.run(work)
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        (self._urgent if urgent else self._waiting).append((work, future))
        if urgent:
            self._due.set()
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_batches())
        return await future

    async def settle(self) -> None:
        """Wait until no transaction is open."""
        if self._writer:
            await asyncio.shield(self._writer)

    async def close(self) -> None:
        await self.settle()
        await asyncio.get_running_loop().run_in_executor(self._thread, self._disconnect)
        self._thread.shutdown()

    async def _write_batches(self) -> None:
        loop = asyncio.get_running_loop()
        while self._urgent or self._waiting:
            if Tap.is_crowded() and not self._urgent and len(self._waiting) < _MAX_BATCH:
                self._due.clear()
                timer = loop.call_later(_GATHER_SECONDS, self._due.set)
                await self._due.wait()
                timer.cancel()
            batch = self._urgent + self._waiting[:_MAX_BATCH]
            del self._urgent[:], self._waiting[:_MAX_BATCH]
            works = [work for work, _ in batch]
            outcomes = await loop.run_in_executor(self._thread, self._commit, works)
            for (_, future), (result, error) in zip(batch, outcomes, strict=True):
                if future.cancelled():
                    continue
                if error:
                    future.set_exception(error)
                else:
                    future.set_result(result)
        self._writer = None

    def _commit(self, works: list[Work[Any]]) -> list[Outcome]:
        try:
            return self._transact(works)
        except Exception as error:
            if len(works) > 1:
                # One caller's failure must not cost the others their writes.
                return [outcome for work in works for outcome in self._commit([work])]
            return [(None, error)]

    @abstractmethod
    def _transact(self, works: list[Work[Any]]) -> list[Outcome]:
        """Do all of them in one transaction, or raise and do none."""

    @abstractmethod
    def _disconnect(self) -> None: ...


def _guarded[T](guard: Work[None], work: Work[T], sql: Transaction) -> T:
    guard(sql)
    return work(sql)
