"""Turn the events of any server into the one well-formed stream that surfaces read."""

from collections.abc import Collection
from typing import Any
from uuid import uuid4

from ag_ui import core as ag
from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from runtime import chunks
from runtime.dialects import langgraph
from runtime.dialects.base import parsed
from runtime.errors import Failure, RunFailure
from runtime.events import file_event
from runtime.files import FILE_EVENT
from runtime.limits import Limits
from runtime.masking import mask_secrets
from runtime.messages import Json, file_name, inline_media
from runtime.transcript import Transcript

_EVENT: TypeAdapter[ag.Event] = TypeAdapter(ag.Event)
_KNOWN = {kind.value for kind in ag.EventType} - {"RAW", "RUN_STARTED"}
_ERROR_CHARACTERS = 2000


class Normalizer:
    """Fed a run's events, it fills `events` for the surface and `transcript` for the session."""

    def __init__(self, transcript: Transcript, limits: Limits, denied: Collection[str]) -> None:
        self.events: list[ag.BaseEvent] = []
        self.finished: Json | None = None
        self.interrupts: list[Json] = []
        self.checkpointed = False
        """Whether the server merges the transcript into a copy of its own."""
        self._transcript = transcript
        self._limits = limits
        self._denied = denied
        self._text_left = limits.answer_characters
        self._unseen_left = limits.event_bytes
        self._chunks = chunks.Chunks()
        self._open_texts: dict[str, tuple[list[str], str | None]] = {}
        """The deltas of each open message, and the sub-agent that writes it."""
        self._hidden: set[str] = set()
        self._started_calls: set[str] = set()
        self._open_calls: dict[str, str | None] = {}
        self._files: set[tuple[str, str]] = set()

    def feed(self, batch: list[Json]) -> None:
        for event in batch:
            kind = event.get("type")
            if self._chunks.open_kind or kind in chunks.KINDS:
                for each in self._chunks.expand(event):
                    self._handle(each)
            elif kind == "TEXT_MESSAGE_CONTENT":
                self._add_text(event)
            else:
                self._handle(event)
            if self.finished:
                return

    def take(self) -> list[ag.BaseEvent]:
        events, self.events = self.events, []
        return events

    def close(self) -> None:
        """Say what only a snapshot held, and end whatever the server left open."""
        try:
            for message_id, text in list(self._transcript.unstreamed()):
                self._add_text({"messageId": message_id, "delta": text})
        finally:
            for message_id in list(self._open_texts):
                self._end_text(message_id)
            for call_id in list(self._open_calls):
                self._end_call(call_id, whole=bool(self.finished))

    def _handle(self, raw: Json) -> None:
        kind = raw.get("type")
        self.checkpointed = self.checkpointed or langgraph.is_source_of(raw)
        if kind not in _KNOWN:
            return
        raw = {to_camel(key) if "_" in key else key: value for key, value in raw.items()}
        match kind:
            case "TEXT_MESSAGE_START" if raw.get("role") not in (None, "assistant"):
                self._hidden.add(raw["messageId"])
            case "TEXT_MESSAGE_START":
                self._start_text(raw)
            case "TEXT_MESSAGE_CONTENT":
                self._add_text(raw)
            case "TEXT_MESSAGE_END":
                self._end_text(raw["messageId"])
            case "MESSAGES_SNAPSHOT":
                for message in self._transcript.adopt(raw["messages"]):
                    self._add_files(message)
            case "CUSTOM" if raw.get("name") == langgraph.EVENT:
                self.interrupts.append(langgraph.interrupt_of(raw))
            case "CUSTOM" if raw.get("name") == FILE_EVENT:
                self._add_file(raw.get("value"))
            case "RUN_FINISHED":
                self._finish(raw)
            case "RUN_ERROR":
                said = mask_secrets(str(raw.get("message") or "")[:_ERROR_CHARACTERS])
                raise RunFailure(Failure.FAILED, "the agent reported an error", said)
            case _:
                if event := _validated(raw):
                    self._pass_on(event, raw)

    def _finish(self, raw: Json) -> None:
        outcome = raw.get("outcome")
        if isinstance(outcome, dict) and outcome.get("type") == "interrupt":
            # The same pause may also have come as CUSTOM events.
            self.interrupts = outcome.get("interrupts") or self.interrupts
            if not self.interrupts:
                raise RunFailure(Failure.FAILED, "the agent paused without saying what for")
        self.finished = raw

    def _start_text(self, raw: Json) -> tuple[list[str], str | None]:
        message_id, subagent = raw["messageId"], raw.get("subagentRunId")
        if message_id not in self._open_texts:
            start = ag.TextMessageStartEvent(
                message_id=message_id, role="assistant", subagent_run_id=subagent
            )
            self.events.append(start)
            deltas = [] if subagent else self._transcript.text(message_id)
            self._open_texts[message_id] = (deltas, subagent)
        return self._open_texts[message_id]

    def _add_text(self, raw: Json) -> None:
        message_id, delta = raw.get("messageId") or raw["message_id"], raw["delta"]
        if not delta or message_id in self._hidden:
            return
        opened = self._open_texts.get(message_id)
        deltas, subagent = opened or self._start_text(raw | {"messageId": message_id})
        too_long = False
        if subagent:
            self._count_unseen(delta)
        else:
            if too_long := len(delta) > self._text_left:
                delta = delta[: self._text_left]
            self._text_left -= len(delta)
        if delta:
            self.events.append(
                ag.TextMessageContentEvent(
                    message_id=message_id, delta=delta, subagent_run_id=subagent
                )
            )
            deltas.append(delta)
        if too_long:
            limit = self._limits.answer_characters
            raise RunFailure(Failure.TOO_LARGE, f"the answer passed {limit} characters")

    def _end_text(self, message_id: str) -> None:
        if opened := self._open_texts.pop(message_id, None):
            end = ag.TextMessageEndEvent(message_id=message_id, subagent_run_id=opened[1])
            self.events.append(end)

    def _count_unseen(self, delta: str) -> None:
        """Arguments and reasoning are no part of the answer, but they too are held in memory."""
        self._unseen_left -= len(delta)
        if self._unseen_left < 0:
            limit = self._limits.event_bytes
            raise RunFailure(Failure.TOO_LARGE, f"arguments and reasoning passed {limit} bytes")

    def _pass_on(self, event: ag.BaseEvent, raw: Json) -> None:
        transcript, own = self._transcript, not raw.get("subagentRunId")
        match event:
            case ag.ToolCallStartEvent(tool_call_id=call_id):
                if call_id in self._open_calls:
                    return
                self._started_calls.add(call_id)
                self._open_calls[call_id] = event.subagent_run_id
                if own:
                    transcript.start_call(call_id, event.tool_call_name, event.parent_message_id)
            case ag.ToolCallArgsEvent(tool_call_id=call_id):
                if call_id not in self._open_calls:
                    return
                self._count_unseen(event.delta)
                transcript.add_arguments(call_id, event.delta)
            case ag.ToolCallEndEvent():
                self._end_call(event.tool_call_id)
                return
            case ag.ToolCallResultEvent():
                self._add_result(event, raw)
                return
            case ag.ReasoningMessageContentEvent() if own:
                self._count_unseen(event.delta)
                transcript.text(event.message_id, "reasoning").append(event.delta)
            case ag.ReasoningEncryptedValueEvent() if own:
                transcript.attach_encrypted(event.subtype, event.entity_id, event.encrypted_value)
                self._read_outcome(event)
            case ag.StateSnapshotEvent() if own:
                event.snapshot = langgraph.without_transcript(event.snapshot)
                transcript.set_state(event.snapshot)
            case ag.StateDeltaEvent() if own:
                transcript.patch_state(raw["delta"])
        self.events.append(event)

    def _end_call(self, call_id: str, *, whole: bool = True) -> None:
        if call_id in self._open_calls:
            subagent = self._open_calls.pop(call_id)
            self.events.append(ag.ToolCallEndEvent(tool_call_id=call_id, subagent_run_id=subagent))
            if whole:
                self._transcript.end_call(call_id)

    def _add_result(self, event: ag.ToolCallResultEvent, raw: Json) -> None:
        call_id, subagent = event.tool_call_id, event.subagent_run_id
        if call_id not in self._started_calls:
            name = self._transcript.resumed.get(call_id, {}).get("function", {}).get("name", "tool")
            self._started_calls.add(call_id)
            self._open_calls[call_id] = subagent
            self.events.append(
                ag.ToolCallStartEvent(
                    tool_call_id=call_id, tool_call_name=name, subagent_run_id=subagent
                )
            )
        self._end_call(call_id)
        match raw:
            case {"error": str()} | {"rawEvent": {"data": {"output": {"status": "error"}}}}:
                event.metadata = {"failed": True}
            case _ if call_id in self._denied:
                event.metadata = {"failed": True}
        self.events.append(event)
        content = event.model_dump(mode="json", by_alias=True, include={"content"})
        message = {"id": event.message_id, "role": "tool", "toolCallId": call_id, **content}
        if not subagent:
            self._transcript.add_result(message)
            self._add_files(message)

    def _read_outcome(self, note: ag.ReasoningEncryptedValueEvent) -> None:
        """Pydantic AI tells of a failure in a note that follows the result."""
        match parsed(note.encrypted_value):
            case {"pydantic_ai": {"outcome": outcome}} if outcome != "success":
                for event in reversed(self.events):
                    if isinstance(event, ag.ToolCallResultEvent):
                        if note.entity_id in (event.message_id, event.tool_call_id):
                            event.metadata = {"failed": True}
                        return

    def _add_files(self, message: Json) -> None:
        if message.get("role") in ("assistant", "tool"):
            for part in inline_media(message):
                source = part["source"]
                self._add_file(source | {"name": file_name(part), "data": source.get("value")})

    def _add_file(self, file: Any) -> None:
        match file:
            case {"data": str(data)} if data:
                # A snapshot repeats the files of the events before it.
                name = str(file.get("name") or "file")
                if (name, data) not in self._files:
                    self._files.add((name, data))
                    mime_type = file.get("mimeType") or "application/octet-stream"
                    self.events.append(file_event(name, str(mime_type), data))


def _validated(raw: Json) -> ag.BaseEvent | None:
    """A run can do without a malformed event, unless that would hide one of its actions."""
    fields = {key: value for key, value in raw.items() if key not in ("rawEvent", "timestamp")}
    if raw["type"] == "TOOL_CALL_RESULT":
        fields["messageId"] = raw.get("messageId") or uuid4().hex
    try:
        return _EVENT.validate_python({k: v for k, v in fields.items() if k != "role" or v})
    except ValidationError:
        if raw["type"] == "TOOL_CALL_START":
            raise RunFailure(Failure.FAILED, "the agent sent a malformed tool call") from None
        return None
