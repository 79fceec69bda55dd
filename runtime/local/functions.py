"""An agent that is one function of the turn: plain or async, returning or yielding."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing
from functools import partial
from typing import Any
from uuid import uuid4

from runtime.local.base import Events, LocalRunner
from runtime.local.output import Output, jsonable
from runtime.local.own_thread import OwnThread
from runtime.local.turn import Turn, current_turn
from runtime.messages import Json, inline_media
from runtime.runner import RunInput

_END = object()


class _Waiting(BaseException):
    """Not an `Exception`, which the function might catch and then act without an answer."""


class _AskingTurn(Turn):
    """A function cannot be stored half-way, so it is run again with the answers so far."""

    def __init__(self, run: RunInput) -> None:
        super().__init__(run)
        self.waiting_for: Json | None = None
        self.answers: list[Json] = []
        self.used = 0
        match run.session.pause:
            case [{"interrupt": {"metadata": {"asked": [*earlier, last]}}}] if self.resume:
                self.answers = [*earlier, last | {"answer": self.resume[0].get("payload")}]

    def _answer(self, question: str, reason: str) -> Any:
        asking = {"message": question, "reason": reason}
        known = self.answers[self.used] if self.used < len(self.answers) else {}
        # An answer counts only for the very question that the person saw.
        if not self.waiting_for and asking.items() <= known.items():
            self.used += 1
            return known["answer"]
        asked = [*self.answers[: self.used], asking]
        interrupt = {"id": uuid4().hex, **asking, "metadata": {"asked": asked}}
        self.waiting_for = self.waiting_for or interrupt
        raise _Waiting


class FunctionRunner(LocalRunner):
    """A function may do anything, so it never claims to report its actions."""

    def __init__(self, function: Callable[[Turn], object]) -> None:
        self._function = function

    async def events(self, run: RunInput) -> Events:
        turn, output = _AskingTurn(run), Output()
        current_turn.set(turn)
        if run.message and any(inline_media(run.message)):
            await asyncio.to_thread(getattr, turn, "files")
        async with aclosing(self._unsaid(turn)) as items:
            async for item in items:
                for event in await output.events(item):
                    yield event
        if turn.waiting_for:
            yield output.finished(turn.waiting_for)
            return
        if turn.state != run.session.state:
            yield {"type": "STATE_SNAPSHOT", "snapshot": jsonable(turn.state, "state")}
        yield output.finished()

    async def _unsaid(self, turn: _AskingTurn) -> AsyncGenerator[object]:
        """Leaves out what comes before the last answered question, which was shown already."""
        held: list[tuple[int, object]] = []
        try:
            async with aclosing(_items(self._function, turn)) as items:
                async for item in items:
                    if turn.used < len(turn.answers):
                        held.append((turn.used, item))
                    else:
                        yield item
        except* _Waiting:
            pass
        # If it took another way this time, what it said there is new.
        for used, item in held:
            if used == turn.used:
                yield item


async def _items(function: Callable[[Turn], object], turn: Turn) -> AsyncGenerator[object]:
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    reply = function(turn) if is_async else None
    if not is_async:
        thread = OwnThread()
        try:
            reply = await thread.call(partial(function, turn))
            if isinstance(reply, Iterator):
                while (item := await thread.call(partial(next, reply, _END))) is not _END:
                    yield item
                return
        finally:
            thread.end(reply.close if inspect.isgenerator(reply) else lambda: None)
    if inspect.isawaitable(reply):
        reply = await reply
    if not isinstance(reply, AsyncIterator):
        yield reply
        return
    try:
        async for item in reply:
            yield item
    finally:
        if inspect.isasyncgen(reply):
            await reply.aclose()
