"""Turn an agent's AG-UI events into what people may see of them."""

import json
from dataclasses import replace
from typing import Any, Literal

from ag_ui.core import BaseEvent, EventType

from adapters.contract.chat import Step
from gateway import wording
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
        self.encoded_files: list[dict[str, str]] = []
        self._answer = answer
        self._tool_progress = tool_progress
        self._file_room = max_file_bytes
        self._message_id = ""
        self._arguments: dict[str, list[str]] = {}

    def __call__(self, base: BaseEvent) -> None:
        event: Any = base
        if event.type is _TEXT:
            if event.delta and not event.subagent_run_id:
                if event.message_id != self._message_id:
                    self._message_id = event.message_id
                    self._answer.begin_section()
                self._answer.append(event.delta)
                self.has_content = self.has_content or not event.delta.isspace()
        elif event.type is EventType.CUSTOM and event.name == FILE_EVENT:
            self._add_file(event.value)
        elif self._tool_progress != "off":
            self._follow_tool(event)

    def close_steps(self, status: Literal["done", "failed"], prefix: str = "") -> None:
        """A step left open would be drawn as running for ever, or as an error."""
        for step in list(self._answer.steps.values()):
            if step.status == "running":
                self._answer.set_step(replace(step, status=status, title=prefix + step.title))

    def _add_file(self, value: dict[str, str]) -> None:
        size = len(value["data"]) * 3 // 4
        self.has_content = True
        if size > self._file_room:
            self._answer.add_section(wording.file_not_sent(value["name"], "it is too large"))
            self._message_id = ""
        else:
            self._file_room -= size
            self.encoded_files.append(value)

    def _follow_tool(self, event: Any) -> None:
        answer, details = self._answer, self._tool_progress == "details"
        if event.type is EventType.TOOL_CALL_START:
            answer.set_step(Step(event.tool_call_id, _shorten(event.tool_call_name), "running"))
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
    except (ValueError, RecursionError):
        return _shorten(str(mask_secrets(text)))


def _shorten(text: str) -> str:
    text = " ".join(text[: 4 * _STEP_CHARACTERS].split())
    return text if len(text) <= _STEP_CHARACTERS else text[: _STEP_CHARACTERS - 1] + "…"
