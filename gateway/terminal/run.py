"""Follow one run's events on the screen."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from ag_ui import core as ag

from gateway import wording
from gateway.logs import redact
from gateway.terminal import files
from gateway.terminal.screen import PlainScreen
from runtime.errors import Failure
from runtime.events import failure_of
from runtime.files import FILE_EVENT, File, from_base64
from runtime.messages import Json


class RunView:
    def __init__(self, screen: PlainScreen, downloads: Path, file_room: float) -> None:
        self._screen = screen
        self._downloads = downloads
        self._file_room = file_room
        self._running: dict[str, str] = {}
        self._writing = ""
        self._has_answer = False

    async def show(self, events: AsyncGenerator[ag.BaseEvent]) -> ag.BaseEvent:
        """Returns the last event."""
        async with self._screen.running(), aclosing(events):
            async for event in events:
                if isinstance(event, ag.CustomEvent) and event.name == FILE_EVENT:
                    self._has_answer = True
                    self._screen.note(await asyncio.to_thread(self._save, event.value), "cyan")
                else:
                    self._show(event)
        return event

    def _show(self, event: ag.BaseEvent) -> None:
        screen = self._screen
        match event:
            case ag.TextMessageContentEvent(subagent_run_id=None):
                if self._writing not in ("", event.message_id):
                    screen.end_text()
                self._writing, self._has_answer = event.message_id, True
                screen.write(event.delta)
            case ag.ToolCallStartEvent():
                self._begin(event.tool_call_id, event.tool_call_name)
            case ag.SubagentStartedEvent():
                self._begin(event.subagent_run_id, event.name)
            case ag.ToolCallResultEvent():
                self._end(event.tool_call_id, failed=bool((event.metadata or {}).get("failed")))
            case ag.SubagentFinishedEvent() | ag.SubagentErrorEvent():
                self._end(event.subagent_run_id, failed=isinstance(event, ag.SubagentErrorEvent))
            case ag.RunErrorEvent(code=Failure.HALTED):
                screen.note(event.message, "yellow")
            case ag.RunErrorEvent():
                # Whoever runs this owns the settings, and so is told the cause.
                cause = " ".join(redact(failure_of(event).in_full).split())[:300]
                screen.note(f"The run failed: {cause}", "red")
            case ag.RunFinishedEvent(outcome=None) if not self._has_answer:
                if event.result is None:
                    screen.note(wording.NO_ANSWER)
                else:
                    screen.write_json(event.result)

    def expect(self, call_id: str, name: str) -> None:
        """A call that began before a pause, and whose result may come in this run."""
        self._running[call_id] = name

    def _begin(self, step_id: str, name: str) -> None:
        self.expect(step_id, name)
        self._screen.busy_with(list(self._running.values()))

    def _end(self, step_id: str, *, failed: bool) -> None:
        if name := self._running.pop(step_id, None):
            self._screen.busy_with(list(self._running.values()))
            self._screen.note(f"✗ {name}" if failed else f"✓ {name}", "red" if failed else "dim")

    def _save(self, sent: Json) -> str:
        try:
            file = File(sent["name"], sent["mimeType"], from_base64(sent["data"]))
            if len(file.data) > self._file_room:
                return f"The file {file.name} is too large, and was not saved."
            self._file_room -= len(file.data)
            return f"Saved {files.save(self._downloads, file)} ({len(file.data):,} bytes)"
        except ValueError:
            return f"The file {sent['name']} is damaged, and was not saved."
        except OSError as error:
            return f"Could not save {sent['name']} in {self._downloads}: {error.strerror}."
