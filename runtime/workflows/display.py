"""What a workflow shows, as AG-UI events."""

from collections.abc import Callable
from uuid import uuid4

from runtime.files import FILE_EVENT
from runtime.messages import Json


class Display:
    """A step is also reported as a tool call, which every chat draws as progress."""

    def __init__(self, emit: Callable[[Json], None]) -> None:
        self.has_shown = False
        self._emit = emit
        self._step: tuple[str, str] | None = None
        self._open_text = ""

    def start_step(self, title: str) -> None:
        if self._step:
            return
        self._step = (title, call_id := uuid4().hex)
        self._emit({"type": "STEP_STARTED", "stepName": title})
        self._emit({"type": "TOOL_CALL_START", "toolCallId": call_id, "toolCallName": title})
        self._emit({"type": "TOOL_CALL_END", "toolCallId": call_id})

    def end_step(self, status: str) -> None:
        self._end_text()
        if not self._step:
            return
        (title, call_id), self._step = self._step, None
        if status != "waiting":
            result = {"type": "TOOL_CALL_RESULT", "toolCallId": call_id, "content": status}
            self._emit(result if status == "done" else result | {"error": status})
        self._emit({"type": "STEP_FINISHED", "stepName": title})

    def text(self, text: str, message_id: str = "") -> None:
        if not text:
            return
        self.has_shown = True
        if (message_id := message_id or uuid4().hex) != self._open_text:
            self._end_text()
            self._open_text = message_id
        self._emit({"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": text})

    def _end_text(self) -> None:
        """Whoever reads a message may hold its last words back until it ends."""
        if self._open_text:
            self._emit({"type": "TEXT_MESSAGE_END", "messageId": self._open_text})
        self._open_text = ""

    def file(self, value: Json) -> None:
        self.has_shown = True
        self._emit({"type": "CUSTOM", "name": FILE_EVENT, "value": value})
