"""A message that the platform streams natively, and to which text can only be added."""

import time
from contextlib import suppress
from dataclasses import replace

from adapters.contract.chat import Frame, Operation, Step, Streams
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
from adapters.markdown import Page, Pager, literal, render
from gateway.reply.part import Part, Reply, status_line
from gateway.reply.record import Sent
from runtime.tap import Tap

# How often a silent stream is looked at, so that it is closed before the platform ends it.
_AGE_CHECK_SECONDS = 5
# A crowded process updates no more often, which still keeps each word's lag under a second.
_CROWDED_INTERVAL = 0.75


class StreamedPart(Part):
    def __init__(self, reply: Reply, streams: Streams, steps_shown: dict[str, Step]) -> None:
        """`steps_shown` is shared by the reply's streams, so that a step appears in one only."""
        super().__init__(reply)
        self._streams = streams
        self._pager = Pager(reply.scaled(streams.format), self.record.start, append_only=True)
        self._steps_shown = steps_shown
        self._own_steps: set[str] = set()
        self._text = ""
        self._frames = 0
        self._opened_at = 0.0

    @property
    def operation(self) -> Operation:
        return Operation.STREAM_UPDATE if self._frames else Operation.STREAM_OPEN

    @property
    def interval(self) -> float:
        return max(self._streams.interval, _CROWDED_INTERVAL if Tap.is_crowded() else 0)

    @property
    def heartbeat(self) -> float | None:
        return self._streams.heartbeat

    def wake_in(self) -> float | None:
        return (
            _AGE_CHECK_SECONDS
            if self._streams.max_age and not self.heartbeat
            else self.heartbeat_in()
        )

    async def page(self, *, final: bool) -> Page:
        max_age = self._streams.max_age
        overdue = time.monotonic() - self._opened_at - max_age if max_age and self._frames else 0
        wrap_up = overdue > 0 and not final
        page = await self._pager.next_page(self.answer.text, final=final, wrap_up=wrap_up)
        if overdue > 2 * _AGE_CHECK_SECONDS and not (page.full or final):
            raise StreamTooOld
        return page

    def has_news(self, page: Page) -> bool:
        return len(page.text) > len(self._text) or bool(self._new_steps(page.text))

    async def show(self, page: Page) -> None:
        frame = await self._frame(page.text, self._new_steps(page.text))
        if message := self.record.message:
            await self.line.attempt(self.operation, lambda: self._streams.update(message.id, frame))
        else:
            await self._open(frame)
        self._text, self._frames = frame.text, frame.number
        for step in frame.steps:
            self._steps_shown[step.id] = self._merged(step)
            self._own_steps.add(step.id)

    async def finish(self, page: Page) -> None:
        if not (message := self.record.message):
            raise StreamClosed("the whole message came before its stream was open")
        text, steps = page.text, {step.id: step for step in self._new_steps(page.text)}
        if not text and not self._streams.steps_after_text and self.answer.steps:
            # Such steps vanish with the stream, which cannot end empty.
            last = status_line(next(reversed(self.answer.steps.values())))
            text = render(literal(last), self._streams.format.markup)
        for step_id in self._own_steps - steps.keys():
            if self._steps_shown[step_id].status == "running":
                steps[step_id] = Step(step_id, self._steps_shown[step_id].title, "running")
        # A step that outlives its message ends here, and its result shows in the next.
        closed = [replace(s, status="done") if s.status == "running" else s for s in steps.values()]
        frame = await self._frame(text, closed)
        self.release()
        await self.line.persist(
            Operation.STREAM_CLOSE,
            lambda: self._streams.close(message.id, frame, self.record.tag),
            through=(Wait,),
        )
        self._steps_shown |= {step.id: self._merged(step) for step in steps.values()}
        self.record.streaming = False
        self.record.send_ended()

    async def _open(self, frame: Frame) -> None:
        record = self.record
        record.streaming, record.sending_since = True, time.time()
        await self.reply.save()
        try:
            message_id = await self.line.attempt(self.operation, lambda: self._streams.open(frame))
        except OutcomeUnknown:
            raise
        except PlatformError:
            record.streaming, record.sending_since = False, 0
            raise
        record.message, record.sending_since = Sent(id=message_id), 0
        self._opened_at = time.monotonic()
        await self.reply.save()

    async def _frame(self, text: str, steps: list[Step]) -> Frame:
        if self._streams.repeats_text and text != self.record.closing_text:
            self.record.closing_text = text
            await self.reply.save()
        return Frame(self._frames + 1, text, text[len(self._text) :], steps)

    def _new_steps(self, text: str) -> list[Step]:
        if text and not self._streams.steps_after_text:
            return []
        news = []
        for step in self.answer.steps.values():
            if (shown := self._steps_shown.get(step.id)) is None:
                news.append(step)
            elif shown != step:
                details, output = (
                    "" if shown.details else step.details,
                    "" if shown.output else step.output,
                )
                news.append(replace(step, details=details, output=output))
        return news

    def _merged(self, sent: Step) -> Step:
        """All that the platform has been told of a step."""
        shown = self._steps_shown.get(sent.id, sent)
        return replace(
            sent, details=sent.details or shown.details, output=sent.output or shown.output
        )


class StreamTooOld(Exception):
    """The agent is silent at a point where its text cannot be split."""


async def close_as_it_stands(reply: Reply) -> None:
    """End a stream whose content is in doubt, so that its message can be edited."""
    line, record = reply.line, reply.record
    if not (record.streaming and (streams := line.chat.streams)):
        return
    if not record.message:
        found = None
        with suppress(Permanent):
            found = await line.persist(
                Operation.READ, lambda: streams.find_open(record.sending_since)
            )
        if found:
            record.message = Sent(id=found)
        elif not line.chat.finds_sends:
            line.count_doubt()
    if message := record.message:
        text = record.closing_text or ("…" if streams.repeats_text else "")
        with suppress(StreamClosed, Stopped, Permanent, TooLong, BadMarkup):
            await line.persist(
                Operation.STREAM_CLOSE,
                lambda: streams.close(message.id, Frame(1, text, ""), record.tag),
            )
    # A stream that held only steps stays marked as empty, to be deleted if nothing replaces it.
    record.streaming, record.closing_text = False, "" if record.closing_text == "" else None
    record.send_ended()
    await reply.save()
