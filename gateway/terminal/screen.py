"""Show a run: drawn live on a terminal, and as the agent wrote it anywhere else."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from gateway.logs import configure_logging
from gateway.terminal.escapes import harmless
from gateway.terminal.keyboard import unechoed
from gateway.terminal.markdown import GrowingMarkdown

_REDRAW_SECONDS = 0.08


class PlainScreen:
    """Only the answer goes to standard output."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._is_mid_line = False

    def note(self, text: str, style: str = "dim") -> None:
        """Anything but the answer."""
        self.end_text()
        self._console.print(Text(harmless(text), style), soft_wrap=True)

    def write(self, text: str) -> None:
        if text := harmless(text.replace("\r", "")):
            sys.stdout.write(text)
            sys.stdout.flush()
            self._is_mid_line = not text.endswith("\n")

    def write_json(self, value: object) -> None:
        self.write(json.dumps(value, indent=2, ensure_ascii=False))

    def end_text(self) -> None:
        if self._is_mid_line:
            self.write("\n")

    def busy_with(self, tools: list[str]) -> None:
        """Only a live screen shows what is unfinished."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self.end_text()


class LiveScreen(PlainScreen):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._markdown = GrowingMarkdown(console)
        self._draft = SegmentLines([])
        self._has_grown = False
        self._spinner = Spinner("dots", style="green")
        self._live = Live(
            console=console, transient=True, auto_refresh=False, redirect_stderr=sys.stderr.isatty()
        )

    def write(self, text: str) -> None:
        self._markdown.add(text.replace("\r", ""))
        self._has_grown = True

    def write_json(self, value: object) -> None:
        self.write("```json\n")
        super().write_json(value)

    def end_text(self) -> None:
        self._redraw(final=True)
        self._markdown = GrowingMarkdown(self._console)

    def busy_with(self, tools: list[str]) -> None:
        names = harmless(", ".join(tools)).replace("\n", " ")
        self._spinner.text = Text(names[: self._console.width // 2], "dim")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.busy_with([])
        with unechoed(), self._live:
            # Only now does the log go above the live text, and not through it.
            configure_logging("warning")
            drawing = asyncio.create_task(self._keep_drawing())
            try:
                yield
            finally:
                drawing.cancel()
                self.end_text()

    async def _keep_drawing(self) -> None:
        while True:
            self._redraw()
            await asyncio.sleep(_REDRAW_SECONDS)

    def _redraw(self, *, final: bool = False) -> None:
        settled = []
        if final or self._has_grown:
            settled, self._has_grown = self._markdown.settled(final=final), False
            # What has scrolled off the screen could not be drawn again.
            shown = self._markdown.draft()[-max(1, self._console.height - 3) :]
            self._draft = SegmentLines(shown, new_lines=True)
        # In one write, so that nothing flickers as it passes from the draft to the page.
        with self._console:
            self._live.update(Group(self._draft, self._spinner), refresh=True)
            if settled:
                self._console.print(SegmentLines(settled, new_lines=True), crop=False)


def open_screen() -> PlainScreen:
    console = Console()
    is_live = sys.stdout.isatty() and not console.is_dumb_terminal
    return LiveScreen(console) if is_live else PlainScreen()
