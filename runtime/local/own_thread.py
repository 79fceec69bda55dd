"""Run blocking code in a thread of its own, since an agent could hold a pool's for minutes."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


class OwnThread:
    """Calls run in order, in the context of whoever made it. It never keeps the process alive."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any] | None]] = SimpleQueue()
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=[self._serve], daemon=True).start()

    async def call(self, function: Callable[[], Any]) -> Any:
        outcome: Future[Any] = Future()
        self._calls.put((function, outcome))
        return await asyncio.wrap_future(outcome)

    def end(self, tidy: Callable[[], Any]) -> None:
        """Call `tidy` once the call under way has returned, without waiting for either."""
        self._calls.put((tidy, None))

    def _serve(self) -> None:
        while True:
            function, outcome = self._calls.get()
            if outcome is None:
                with suppress(Exception):
                    function()
                return
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(function())
                except StopIteration:
                    # No future can carry this one.
                    outcome.set_exception(RuntimeError("the agent raised StopIteration"))
                except BaseException as error:
                    outcome.set_exception(error)
