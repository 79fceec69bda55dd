"""A reply's latest state: all that joins reading the agent to writing to the platform."""

import asyncio
from contextlib import suppress

import pyromark

from adapters.contract.chat import Step
from runtime.files import File
from runtime.tap import Tap

_CATCH_UP_SECONDS = 0.02


class Answer:
    """Text only grows, so a skipped update costs nothing: the next one carries it."""

    def __init__(self, awaited_since: float = 0) -> None:
        self.awaited_since = awaited_since
        """When the question arrived, until the first text is shown."""
        self.steps: dict[str, Step] = {}
        self.latest_step: Step | None = None
        """The step to show as a status line, until more text comes."""
        self.files: list[File] = []
        self.finished = asyncio.Event()
        self.tap = Tap()
        self._has_news = False
        self._wakes_for_news = False
        self._woken = asyncio.Event()
        self._chunks: list[str] = []
        self._length = 0
        self._section_start = 0

    @classmethod
    def of(cls, text: str) -> Answer:
        answer = cls()
        answer.append(text)
        answer.finish()
        return answer

    @property
    def text(self) -> str:
        if len(self._chunks) != 1:
            self._chunks = ["".join(self._chunks)]
        return self._chunks[0]

    def append(self, text: str) -> None:
        self._chunks.append(text)
        self._length += len(text)
        self.latest_step = None
        self._note_news()

    def begin_section(self) -> None:
        """Keep what follows apart from what came before, even from a code block left open."""
        if self._length > self._section_start:
            self.append(_ending(self.text[self._section_start :]))
            self._section_start = self._length

    def add_section(self, text: str) -> None:
        self.begin_section()
        self.append(text)

    def clear(self) -> None:
        """Drop text that went out another way, before the reply has shown any of it."""
        self._chunks, self._length, self._section_start = [], 0, 0

    def set_step(self, step: Step) -> None:
        self.steps[step.id] = self.latest_step = step
        self._note_news()

    async def catch_up(self) -> None:
        """Take in what the agent has written while the tap was held. Only what follows is news."""
        if self.tap.release():
            self._has_news = False
            await self.wait(_CATCH_UP_SECONDS, for_news=True)
        self._has_news = False

    async def wait(self, seconds: float | None, *, for_news: bool = False) -> None:
        """For the one writer. It ends early once the answer is finished.

        It runs for each update, and so does without a timeout's cancellation and exceptions.
        """
        if self.finished.is_set() or (for_news and self._has_news):
            return
        self._wakes_for_news = for_news
        self._woken.clear()
        loop = asyncio.get_running_loop()
        timer = None if seconds is None else loop.call_later(seconds, self._woken.set)
        try:
            await self._woken.wait()
        finally:
            if timer:
                timer.cancel()

    def finish(self) -> None:
        self.finished.set()
        self._woken.set()

    def _note_news(self) -> None:
        self._has_news = True
        if self._wakes_for_news:
            self._woken.set()


async def wait_at_most(event: asyncio.Event, seconds: float | None) -> None:
    if not event.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()


def _ending(section: str) -> str:
    """What to write after `section` so that the next words start a paragraph of their own."""
    if "```" in section or "~~~" in section:
        for fence in ("", "\n```", "\n~~~", "\n" + "`" * 16):
            if not pyromark.html(f"{section}{fence}\n\nx").endswith("</code></pre>\n"):
                return f"{fence}\n\n"
    return "\n\n"
