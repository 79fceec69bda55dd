"""What the ways of writing one message have in common."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from adapters.contract.chat import Operation, Step
from adapters.markdown import Format, Page
from gateway.reply.answer import Answer
from gateway.reply.budget import Slot
from gateway.reply.line import Line
from gateway.reply.record import Record
from gateway.store.database import Work

_MARKS = {"running": "⏳", "done": "✓", "failed": "✗"}


@dataclass(frozen=True, slots=True)
class Reply:
    line: Line
    answer: Answer
    record: Record
    checkpoint: str
    """The name that the job keeps the record under."""

    async def save(self, *together: Work[object]) -> None:
        await self.line.job.save(self.checkpoint, self.record, *together)

    @property
    def format(self) -> Format:
        """The best of the chat's formats that it has not refused."""
        formats = self.line.chat.formats
        return formats[min(self.record.format, len(formats) - 1)]

    def scaled(self, format: Format) -> Format:
        return replace(format, limit=int(format.limit * self.record.scale))


class Part(ABC):
    """One message of a reply, from its first words until it is finished."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.line = reply.line
        self.chat = reply.line.chat
        self.answer = reply.answer
        self.record = reply.record
        self.reservation: Slot | None = None
        """Quota kept for the call that finishes the message."""
        self.shown_at = 0.0

    @property
    @abstractmethod
    def operation(self) -> Operation | None:
        """The call that would show progress next, or None if no more can be shown."""

    @property
    @abstractmethod
    def interval(self) -> float:
        """The least time from one update to the next."""

    @property
    def heartbeat(self) -> float | None:
        """After how much silence the last update must be repeated."""
        return None

    @abstractmethod
    async def page(self, *, final: bool) -> Page: ...

    @abstractmethod
    def has_news(self, page: Page) -> bool: ...

    @abstractmethod
    async def show(self, page: Page) -> None:
        """One attempt at showing progress."""

    @abstractmethod
    async def finish(self, page: Page) -> None:
        """Leave the message holding exactly this page, however long that takes."""

    def heartbeat_in(self) -> float | None:
        if self.heartbeat is None or not self.shown_at:
            return None
        return max(0, self.shown_at + self.heartbeat - time.monotonic())

    def wake_in(self) -> float | None:
        """When to look at the message again, even if the agent says nothing."""
        return self.heartbeat_in()

    def release(self) -> None:
        if self.reservation:
            self.reservation.end(used=False)
            self.reservation = None


def status_line(step: Step) -> str:
    line = f"{_MARKS[step.status]} {step.title}{' failed' if step.status == 'failed' else ''}"
    return " ".join(filter(None, (line, step.details, step.output and f"→ {step.output}")))
