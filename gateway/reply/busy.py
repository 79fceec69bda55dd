"""Show that the agent is at work, and stop showing it however the run ends."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from adapters.contract.chat import Operation, Status
from adapters.contract.errors import Permanent
from gateway import wording
from gateway.backoff import FEW_FAULTS
from gateway.reply.answer import Answer, wait_at_most
from gateway.reply.delivery import Delivery, say
from gateway.reply.line import Line

# An answer that begins sooner than this needs no sign, which could only arrive after it.
_QUIET_SECONDS = 0.15
_LOOK_AGAIN_SECONDS = 4
_LAST_TEXT_SECONDS = 3


class BusySign:
    def __init__(self, line: Line, answer: Answer, delivery: Delivery) -> None:
        self._line = line
        self._answer = answer
        self._delivery = delivery
        self._shown = False

    async def show(self) -> None:
        """Until the answer is finished."""
        line, finished = self._line, self._answer.finished
        if not (typing := line.chat.typing):
            return
        await wait_at_most(finished, _QUIET_SECONDS)
        while not finished.is_set():
            # A status carries the stop button, so only a native stream, with its own, replaces it.
            is_status = isinstance(typing, Status)
            needless = self._delivery.streaming if is_status else self._delivery.showing
            started = time.monotonic()
            wait = _LOOK_AGAIN_SECONDS if needless else line.spare_in(Operation.TYPING)
            if not wait:
                self._shown = True
                await line.briefly(Operation.TYPING, typing.show)
            await wait_at_most(finished, started + (wait or typing.interval) - time.monotonic())

    async def hold_the_line(self) -> None:
        """Where a platform demands a sign of life within some seconds, send one."""
        if (seconds := self._line.chat.holding_after) is not None:
            await wait_at_most(self._answer.finished, seconds)
            if not self._answer.finished.is_set():
                with suppress(Permanent):
                    await say(self._line, wording.STILL_WORKING, "holding")

    async def clear(self, delivered: asyncio.Event, *, plain: bool, awaiting_answer: bool) -> None:
        """After the last text, which may set a status itself, but without waiting long for it.

        A `plain` turn began with no status set, and simply ended in an answer.
        """
        await wait_at_most(delivered, _LAST_TEXT_SECONDS)
        if self._shown or not (plain and delivered.is_set() and self._delivery.went_as_planned):
            await clear_status(self._line, awaiting_answer=awaiting_answer)


async def clear_status(line: Line, *, awaiting_answer: bool = False) -> None:
    if isinstance(status := line.chat.typing, Status):
        with suppress(Permanent):
            clear = partial(status.clear, awaiting_answer)
            await line.persist(Operation.TYPING, clear, max_faults=FEW_FAULTS)
