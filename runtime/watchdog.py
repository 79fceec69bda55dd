"""A run's time limits, kept by one timer however many events there are."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from runtime.errors import Failure, RunFailure
from runtime.limits import Limits


class Watchdog:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._since = self._loop.time()
        self._deadline = self._since + limits.run_seconds
        self._waiter: asyncio.Task[Any] | None = None
        self._fired = False
        self._timer = self._loop.call_at(self._due(), self._look)

    async def next[T](self, batches: AsyncIterator[T]) -> T | None:
        """Only this wait is ever interrupted, never the consumer's own work between events."""
        self._since = self._loop.time()
        if self._since >= self._deadline:
            raise self._failure()
        waiter = self._waiter = asyncio.current_task(self._loop)
        try:
            return await anext(batches, None)
        except asyncio.CancelledError:
            if self._fired and waiter and waiter.uncancel() == 0:
                raise self._failure() from None
            raise
        finally:
            self._waiter = None

    def stop(self) -> None:
        self._timer.cancel()

    def _due(self) -> float:
        return min(self._deadline, self._since + self._limits.silence_seconds)

    def _look(self) -> None:
        now = self._loop.time()
        if not self._waiter:
            self._since = now
        if self._waiter and now >= self._due():
            self._fired = True
            self._waiter.cancel()
        elif now < self._deadline:
            self._timer = self._loop.call_at(self._due(), self._look)

    def _failure(self) -> RunFailure:
        if self._loop.time() >= self._deadline:
            return RunFailure(Failure.TIMEOUT, f"the run passed {self._limits.run_seconds:g} s")
        silence = self._limits.silence_seconds
        return RunFailure(Failure.TIMEOUT, f"the agent was silent for {silence:g} s")
