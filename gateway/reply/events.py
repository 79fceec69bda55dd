"""Turn an agent's AG-UI events into what people may see of them."""

import json
from dataclasses import replace
from typing import Any, Literal

from ag_ui.core import BaseEvent, EventType

from adapters.contract.chat import Step
from gateway.reply.answer import Answer
from runtime.files import FILE_EVENT
from runtime.masking import mask_secrets

ToolProgress = Literal["off", "names", "details"]
_STEP_CHARACTERS = 200
_TEXT = EventType.TEXT_MESSAGE_CONTENT


class AnswerBuilder:
    """Reasoning, state and sub-agents' text are never shown, and tool results only on request."""

    def __init__(self, answer: Answer, tool_progress: ToolProgress, max_file_bytes: int) -> None:
        self.has_content = False
        self.oversized_files: list[str] = []
        self.encoded_files: list[dict[str, str]] = []
        self._answer = answer
        self._tool_progress = tool_progress
        self._file_room = max_file_bytes
        self._message_id = ""
        self._writing = False
        self._held: dict[str, list[str]] = {}
        """Messages that began while another was being written. They follow it, in order."""
        self._ended: set[str] = set()
        self._arguments: dict[str, list[str]] = {}

    def __call__(self, base: BaseEvent) -> None:
        event: Any = base
        if event.type is _TEXT:
            if not event.subagent_run_id:
                self._add_text(event.message_id, event.delta)
        elif event.type is EventType.TEXT_MESSAGE_END:
            self._end_message(event.message_id)
        elif event.type is EventType.CUSTOM and event.name == FILE_EVENT:
            self._add_file(event.value)
        else:
            if event.type is EventType.TOOL_CALL_RESULT:
                # Some servers never end the message that came before a call.
                self._end_message(self._message_id)
            if self._tool_progress != "off":
                self._follow_tool(event)

    def close(self, status: Literal["done", "failed"], prefix: str = "") -> None:
        """A step left open would be drawn as running for ever, or as an error."""
        while self._held:
            self._end_message(self._message_id)
        for step in list(self._answer.steps.values()):
            if step.status == "running":
                self._answer.set_step(replace(step, status=status, title=prefix + step.title))

    def _add_text(self, message_id: str, delta: str) -> None:
        if message_id != self._message_id:
            if self._writing:
                self._held.setdefault(message_id, []).append(delta)
                return
            self._message_id = message_id
            self._answer.begin_section()
        self._writing = True
        self._answer.append(delta)
        self.has_content = self.has_content or not delta.isspace()

    def _end_message(self, message_id: str) -> None:
        if message_id in self._held:
            self._ended.add(message_id)
        elif message_id == self._message_id:
            self._writing = False
            while self._held and not self._writing:
                following = next(iter(self._held))
                self._add_text(following, "".join(self._held.pop(following)))
                self._writing = following not in self._ended

    def _add_file(self, value: dict[str, str]) -> None:
        size = len(value["data"]) * 3 // 4
        self.has_content = True
        if size > self._file_room:
            self.oversized_files.append(value["name"])
        else:
            self._file_room -= size
            self.encoded_files.append(value)

    def _follow_tool(self, event: Any) -> None:
        answer, details = self._answer, self._tool_progress == "details"
        if event.type is EventType.TOOL_CALL_START:
            answer.set_step(
                Step(event.tool_call_id, _shorten(event.tool_call_name) or "tool", "running")
            )
        elif not (step := answer.steps.get(getattr(event, "tool_call_id", ""))):
            return
        elif event.type is EventType.TOOL_CALL_ARGS and details:
            self._arguments.setdefault(step.id, []).append(event.delta)
        elif event.type is EventType.TOOL_CALL_END and details:
            arguments = "".join(self._arguments.pop(step.id, ()))
            answer.set_step(replace(step, details=_redacted(arguments)))
        elif event.type is EventType.TOOL_CALL_RESULT:
            failed = (event.metadata or {}).get("failed")
            output = _redacted(event.content) if details and isinstance(event.content, str) else ""
            answer.set_step(replace(step, status="failed" if failed else "done", output=output))


def _redacted(text: str) -> str:
    try:
        return _shorten(json.dumps(mask_secrets(json.loads(text)), ensure_ascii=False))
    except ValueError, RecursionError:
        return _shorten(str(mask_secrets(text)))


def _shorten(text: str) -> str:
    text = " ".join(text[: 4 * _STEP_CHARACTERS].split())
    return text if len(text) <= _STEP_CHARACTERS else text[: _STEP_CHARACTERS - 1] + "…"
