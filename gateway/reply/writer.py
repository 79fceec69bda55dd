"""Follow an answer and write it to the chat, one message after another.

The chat's abilities choose the mode: a native stream or drafts, else edits, else whole messages.
Whatever a platform refuses, the current message goes on in the next mode or format.
"""

import logging
import time
from collections.abc import Sequence

from adapters.contract.chat import Operation, Rate, Step
from adapters.contract.errors import (
    BadMarkup,
    OutcomeUnknown,
    Permanent,
    PlatformError,
    Stopped,
    StreamClosed,
    TooLong,
    Wait,
)
from adapters.markdown import Page
from gateway.backoff import backoff
from gateway.reply.part import Part, Reply
from gateway.reply.posted import PostedPart
from gateway.reply.streamed import StreamedPart, StreamTooOld, close_as_it_stands
from runtime.tap import Tap

log = logging.getLogger(__name__)

_SHRINK = 0.6
_SMALLEST_SCALE = 0.01
_NO_QUOTA_SECONDS = 1
_TICK_SECONDS = 0.02


class Writer:
    def __init__(self, reply: Reply) -> None:
        self.showing = False
        """People can see the reply taking shape, so they need no typing sign."""
        self.fell_back = False
        self._reply = reply
        self._line = reply.line
        self._answer = reply.answer
        self._record = reply.record
        self._streams = reply.line.chat.streams
        self._steps_shown: dict[str, Step] = {}
        self._part: Part = PostedPart(reply)
        self._update_at = 0.0
        self._waits = backoff()
        self._sharing: Sequence[Rate] = ()

    async def write(self) -> None:
        """Return when all the text is in the chat. Raises `Permanent` if it never can be."""
        try:
            while not self._record.text_done:
                try:
                    await self._advance()
                except (PlatformError, StreamTooOld) as error:
                    await self._fall_back(error)
        finally:
            self._replace_part(None)

    async def _advance(self) -> None:
        answer, part = self._answer, self._part
        if part.operation is None and not self._record.message:
            await answer.finished.wait()
        elif (delay := self._update_at - time.monotonic()) > 0:
            await answer.wait(delay)
        await answer.catch_up()
        final = answer.finished.is_set()
        page = await part.page(final=final)
        if final or page.full:
            await part.finish(page)
            await self._next_message(page)
        elif part.operation is None:
            self._update_at = time.monotonic() + _NO_QUOTA_SECONDS
        elif not part.has_news(page) and part.heartbeat_in() != 0:
            await answer.wait(part.wake_in(), for_news=True)
        elif not self._start_stream():
            await self._update(part.operation, page)

    def _start_stream(self) -> bool:
        """Stream the message if it has not begun and there is quota to open and to close it."""
        line = self._line
        if not self._streams or self._record.message or isinstance(self._part, StreamedPart):
            return False
        if line.spare_in(Operation.STREAM_OPEN) > _NO_QUOTA_SECONDS:
            return False
        if not (reservation := line.budgets.reserve(line.chat.rates(Operation.STREAM_CLOSE))):
            return False
        self._replace_part(StreamedPart(self._reply, self._streams, self._steps_shown))
        self._part.reservation = reservation
        return True

    async def _update(self, operation: Operation, page: Page) -> None:
        line, part, now = self._line, self._part, time.monotonic()
        if delay := line.spare_in(operation):
            self._update_at = now + delay
            return
        if operation is Operation.SEND and not part.reservation:
            part.reservation = line.budgets.reserve(line.chat.rates(Operation.EDIT))
            if not part.reservation:
                self._update_at = now + _NO_QUOTA_SECONDS
                return
        self._answer.tap.hold()
        try:
            await part.show(page)
        except (Wait, OutcomeUnknown) as error:
            if isinstance(error, OutcomeUnknown) and isinstance(part, StreamedPart):
                raise
            self._update_at = time.monotonic() + next(self._waits)
            return
        self._waits, part.shown_at = backoff(), now
        self._first_text(page)
        self.showing = True
        if following := part.operation:
            self._sharing = line.chat.rates(following)
            share = line.budgets.fair_interval(self._sharing, id(self))
            allowed_at = time.monotonic() + line.spare_in(following)
            self._update_at = _next_tick(max(now + max(part.interval, share), allowed_at))

    async def _next_message(self, page: Page) -> None:
        record = self._record
        self._first_text(page)
        finished = self._answer.finished.is_set()
        if record.message and not finished:
            record.earlier.append(record.message)
        record.message = record.closing_text = None
        record.start, record.text_done = page.end, not page.full
        self.showing, self._update_at = False, 0
        if page.full:
            await self._reply.save(*([self._line.job.count_progress] if finished else []))
            self._replace_part(PostedPart(self._reply))

    async def _fall_back(self, error: Exception) -> None:
        record, streamed = self._record, isinstance(self._part, StreamedPart)
        log.info("%s falls back: %r", self._line.job.reference, error)
        self.fell_back = True
        if isinstance(error, Stopped):
            self._line.job.stopped.set()
            record.streaming, record.text_done = False, True
            return
        if isinstance(error, TooLong) and record.scale > _SMALLEST_SCALE:
            record.scale *= _SHRINK
        elif isinstance(error, BadMarkup) and not streamed:
            if record.format + 1 >= len(self._line.chat.formats):
                raise Permanent(f"every format was refused: {error}")
            record.format += 1
        elif not streamed:
            raise Permanent(str(error))
        if streamed:
            self._streams = None
            self._part.release()
            if isinstance(error, StreamClosed):
                record.streaming, record.closing_text = False, None
            await close_as_it_stands(self._reply)
        self._replace_part(PostedPart(self._reply))

    def _replace_part(self, part: Part | None) -> None:
        self._part.release()
        self._line.budgets.leave(self._sharing, id(self))
        if part:
            self._part = part

    def _first_text(self, page: Page) -> None:
        if page.text and self._answer.awaited_since:
            account = self._line.account
            waited = time.time() - self._answer.awaited_since
            account.metrics.first_text.labels(account.name).observe(waited)
            self._answer.awaited_since = 0


def _next_tick(at: float) -> float:
    """A crowd's updates go in groups, which costs less than waking up for each."""
    return (at // _TICK_SECONDS + 1) * _TICK_SECONDS if Tap.is_crowded() else at
