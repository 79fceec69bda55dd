"""A run's event log: written in batches by its job, and read by any number of clients."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import cast

from ag_ui.core import (
    BaseEvent,
    CustomEvent,
    Event,
    EventType,
    RunErrorEvent,
    TextMessageContentEvent,
)
from pydantic import BaseModel, TypeAdapter

from gateway.queue.job import Job
from gateway.reply.answer import wait_at_most
from gateway.store import api_runs
from gateway.store.database import Database, StoreUnavailable, Transaction, Work
from runtime.json_pieces import is_bulky, json_pieces

_EVENT: TypeAdapter[BaseEvent] = TypeAdapter(Event)
_ENDINGS = (EventType.RUN_FINISHED, EventType.RUN_ERROR)
_SNAPSHOTS = (EventType.STATE_SNAPSHOT, EventType.MESSAGES_SNAPSHOT)
_BATCH_SECONDS = 0.05
_BATCH_EVENTS = 1000
_PAGE = 50
_SHARED_POLL_SECONDS = 0.1
# Only another process's erasing goes unannounced.
_POLL_SECONDS = 10
_Batch = Sequence[BaseEvent] | str
"""As it was announced, or as it is stored."""


def encoded(events: Sequence[BaseEvent]) -> str:
    return "\n".join(map(_line, events))


def _line(event: BaseEvent) -> str:
    if isinstance(event, CustomEvent) and is_bulky(event.value):  # A file.
        pieces = json_pieces(event.model_dump(mode="json", by_alias=True))
        return "".join(piece.decode() for piece in pieces)
    return event.model_dump_json(by_alias=True)


def decoded(batch: str) -> list[BaseEvent]:
    return [_EVENT.validate_json(line) for line in batch.split("\n")]


async def _read(batch: str) -> list[BaseEvent]:
    return decoded(batch) if len(batch) < 100_000 else await asyncio.to_thread(decoded, batch)


def _gist(batch: Sequence[BaseEvent]) -> Iterator[BaseEvent]:
    """With texts joined and no snapshots, which would leave much to keep and to collect."""
    for _, group in groupby(batch, lambda each: (each.type, getattr(each, "message_id", None))):
        first, *rest = group
        if isinstance(first, TextMessageContentEvent):
            deltas = (cast(TextMessageContentEvent, each).delta for each in rest)
            yield first.model_copy(update={"delta": "".join([first.delta, *deltas])})
        elif first.type not in _SNAPSHOTS:
            yield from (first, *rest)


@dataclass(eq=False, slots=True)
class _Reader:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    fresh: tuple[int, Sequence[BaseEvent]] = (-1, ())
    """The latest batch and its number, which spare a reader that keeps up from asking the store."""


class Logs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._readers: dict[str, set[_Reader]] = {}
        self._poll_seconds = _SHARED_POLL_SECONDS if database.shared else _POLL_SECONDS

    def announce(self, run: str, number: int, batch: Sequence[BaseEvent]) -> None:
        """Only once it is committed, so that no client sees what a crash could take back."""
        for reader in self._readers.get(run, ()):
            reader.fresh = (number, batch)
            reader.woken.set()

    async def follow(self, run: str, *, gist: bool) -> AsyncGenerator[BaseEvent]:
        """From the first event to the last, as they come."""
        number = 0
        page: Sequence[_Batch]
        with self._reading(run) as reader:
            while True:
                reader.woken.clear()
                if number and reader.fresh[0] == number:
                    page, more = [reader.fresh[1]], False
                else:
                    page, more = await self._page(run, number)
                for stored in page:
                    batch = await _read(stored) if isinstance(stored, str) else stored
                    number += 1
                    for event in _gist(batch) if gist else batch:
                        yield event
                    if batch[-1].type in _ENDINGS:
                        return
                    await asyncio.sleep(0)
                if not more:
                    await wait_at_most(reader.woken, self._poll_seconds)

    async def ended(self, run: str, seconds: float) -> bool:
        """Wait for the last event, without seeing any."""
        is_over = partial(api_runs.has_ended, run=run)
        with self._reading(run) as reader:
            if await self._database.run(is_over) is not False:
                return True
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while True:
                        await wait_at_most(reader.woken, self._poll_seconds)
                        if not reader.woken.is_set():
                            with suppress(StoreUnavailable):
                                if await self._database.run(is_over) is not False:
                                    return True
                        elif reader.fresh[1][-1].type in _ENDINGS:
                            return True
                        reader.woken.clear()
        return False

    async def _page(self, run: str, start: int) -> tuple[Sequence[_Batch], bool]:
        def read(sql: Transaction) -> list[str] | None:
            if not start:
                api_runs.watch(sql, run)
            found = api_runs.batches(sql, run, start, _PAGE)
            return found if found or api_runs.has_ended(sql, run) is False else None

        try:
            found = await self._database.run(read)
        except StoreUnavailable:
            return [], False
        if found is None:
            return [[RunErrorEvent(message="This request has been erased.", code="erased")]], False
        return found, len(found) == _PAGE

    @contextmanager
    def _reading(self, run: str) -> Iterator[_Reader]:
        readers, reader = self._readers.setdefault(run, set()), _Reader()
        readers.add(reader)
        try:
            yield reader
        finally:
            readers.remove(reader)
            if not readers:
                del self._readers[run]


class LogWriter:
    """Continues a log whose first batch was stored with the request."""

    def __init__(self, logs: Logs, job: Job, run: str) -> None:
        self._logs = logs
        self._job = job
        self._run = run
        self._number = 1
        self._written: list[BaseEvent] = []
        self._unwritten: list[BaseEvent] = []
        self._grown = asyncio.Event()
        self._paused = asyncio.Event()

    @property
    def events(self) -> list[BaseEvent]:
        """The gist of all but the first batch, written or not."""
        return [*self._written, *self._unwritten]

    async def recover(self) -> None:
        """Take up what earlier attempts wrote."""
        read = partial(api_runs.batches, run=self._run, count=_PAGE)
        while found := await self._job.run(partial(read, start=self._number)):
            self._number += len(found)
            for stored in found:
                self._written += _gist(await _read(stored))

    def add(self, event: BaseEvent) -> None:
        self._unwritten.append(event)
        self._grown.set()

    async def keep_writing(self) -> None:
        """Until `pause`. The first words go at once, and later ones share their commits."""
        has_text = False
        while True:
            await self._grown.wait()
            if self._paused.is_set():
                return
            self._grown.clear()
            batch = await self._write()
            if has_text := has_text or any(hasattr(event, "delta") for event in batch):
                await wait_at_most(self._paused, _BATCH_SECONDS)

    def pause(self) -> None:
        self._paused.set()
        self._grown.set()

    async def end(
        self, last: Sequence[BaseEvent], checkpoint: BaseModel, *together: Work[object]
    ) -> None:
        """The last events are committed with the session, so a client never runs ahead of it."""
        while len(self._unwritten) > _BATCH_EVENTS:
            await self._write()
        batch = [*self._unwritten, *last]
        append, end = await self._append(batch), partial(api_runs.end, run=self._run)
        await self._job.save_answer("ending", checkpoint, append, end, *together)
        self._logs.announce(self._run, self._number, batch)

    async def _write(self) -> Sequence[BaseEvent]:
        batch = self._unwritten[:_BATCH_EVENTS]
        await self._job.run(await self._append(batch))
        self._logs.announce(self._run, self._number, batch)
        self._number += 1
        self._written += _gist(batch)
        del self._unwritten[: len(batch)]
        if self._unwritten:
            self._grown.set()
        return batch

    async def _append(self, batch: Sequence[BaseEvent]) -> Work[None]:
        body = await asyncio.to_thread(encoded, batch)
        return partial(api_runs.append, run=self._run, number=self._number, body=body)
