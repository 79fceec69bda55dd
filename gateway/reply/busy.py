"""Show that the agent is at work, and stop showing it however the run ends."""

import asyncio
import time
from contextlib import suppress

from adapters.contract.chat import Operation, Status
from adapters.contract.errors import Permanent
from gateway import wording
from gateway.reply.answer import Answer, wait_at_most
from gateway.reply.delivery import Delivery, say
from gateway.reply.line import Line

# An answer that begins sooner than this needs no sign, which could only arrive after it.
_QUIET_SECONDS = 0.15
_LOOK_AGAIN_SECONDS = 4


async def show_typing(line: Line, answer: Answer, delivery: Delivery) -> None:
    if not (typing := line.chat.typing):
        return
    await wait_at_most(answer.finished, _QUIET_SECONDS)
    while not answer.finished.is_set():
        # A status carries the stop button, so only a native stream, which has its own, replaces it.
        needless = delivery.streaming if isinstance(typing, Status) else delivery.showing
        started = time.monotonic()
        wait = _LOOK_AGAIN_SECONDS if needless else line.spare_in(Operation.TYPING)
        if not wait:
            await line.briefly(Operation.TYPING, typing.show)
        await wait_at_most(answer.finished, started + (wait or typing.interval) - time.monotonic())


async def hold_the_line(line: Line, answer: Answer) -> None:
    if (seconds := line.chat.holding_after) is not None:
        await wait_at_most(answer.finished, seconds)
        if not answer.finished.is_set():
            with suppress(Permanent):
                await say(line, wording.STILL_WORKING, "holding")


async def clear_status(line: Line, delivered: asyncio.Event, *, awaiting_answer: bool) -> None:
    """After the last text, which may set a status itself, but without waiting long for it."""
    if isinstance(status := line.chat.typing, Status):
        await wait_at_most(delivered, 3)
        with suppress(Permanent):
            await line.persist(Operation.TYPING, lambda: status.clear(awaiting_answer))
