"""Deny patterns and masking, on the way in and on the way out."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ag_ui import core as ag
from pydantic_core import to_jsonable_python

from runtime.agent import Agent
from runtime.builtin_hooks.guard import Guard
from runtime.builtin_hooks.settings import GuardSettings
from runtime.builtin_hooks.sieve import Sieve
from runtime.errors import Halt, RunFailure
from runtime.files import FILE_EVENT
from runtime.hooks import PostHook, PreHook
from runtime.masking import MASK
from runtime.messages import Json
from runtime.questions import Question
from runtime.requests import AgentRequest, AgentRequestAny, AgentRequestFile, AgentRequestText
from runtime.session import Session

# The fields in which the remaining events carry the agent's words.
_WORDED = ("tool_call_name", "step_name", "name", "description", "message")
_DATA = ("snapshot", "delta", "content", "patch", "value", "result", "metadata")


class InputGuardrail(PreHook):
    def __init__(self, settings: GuardSettings) -> None:
        self.guard = Guard(settings, "I can't help with that message.")

    async def on_run(
        self, session: Session, agent: Agent, requests: list[AgentRequest]
    ) -> list[AgentRequest]:
        # The agent gets the texts as one, so a match may span them.
        texts = [each.prompt for each in requests if isinstance(each, AgentRequestText)]
        prompt = await self.guard.checked("\n\n".join(filter(None, texts)))
        rest = [await self._checked(r) for r in requests if not isinstance(r, AgentRequestText)]
        return [AgentRequestText(prompt=prompt), *rest] if texts else rest

    async def on_answer(
        self, session: Session, agent: Agent, question: Question, values: Json
    ) -> Json:
        """Only what was typed: the fields' names and their choices are the agent's own."""
        typed = [each.name for each in question.fields if not each.options and each.name in values]
        return values | {name: await self.guard.checked(values[name]) for name in typed}

    async def _checked(self, request: Any) -> AgentRequest:
        changes = {"name": await self.guard.checked(request.name)}
        if isinstance(request, AgentRequestFile):
            changes["file_data"] = await self.guard.file(request.file_data)
        elif isinstance(request, AgentRequestAny):
            changes["content"] = await self.guard.checked(to_jsonable_python(request.content))
        checked: AgentRequest = request.model_copy(update=changes)
        return checked


class OutputGuardrail(PostHook):
    def __init__(self, settings: GuardSettings) -> None:
        refusal = "This answer was stopped, because it contains something that I may not share."
        self._guard = Guard(settings, refusal)
        # A prompt's arguments are masked already, in a way that hides no command from an approver.
        self._arguments = Guard(settings.model_copy(update={"mask_secrets": False}), refusal)

    async def on_stream_event(
        self, session: Session, requests: list[AgentRequest], agent: Agent, event: ag.BaseEvent
    ) -> Sequence[ag.BaseEvent]:
        if (stream := session.volatile.get(key := f"guardrail {id(self)}")) is None:
            stream = session.volatile[key] = _Stream(self._guard)
        events: list[ag.BaseEvent] = await stream.screened(event)
        return events

    async def on_question(self, session: Session, agent: Agent, question: Question) -> Question:
        checked, shown = self._guard.checked, question.model_dump()
        for name in ("message", "tool_name"):
            shown[name] = await checked(shown[name])
        shown["arguments"] = await self._arguments.masked_json(
            question.arguments, refuses=True, indent=2
        )
        for field in shown["fields"]:
            for name in ("label", "description"):
                field[name] = await checked(field[name])
            for option in field["options"]:
                option["label"] = await checked(option["label"])
                # API clients see the values too, and a masked one would not be the agent's.
                if await checked(option["value"]) != option["value"]:
                    raise Halt(self._guard.refusal)
            if await checked(field["default"]) != field["default"]:
                field["default"] = None
        return Question.model_validate(shown)

    async def on_save(self, session: Session, agent: Agent) -> None:
        for turn in session.turns:
            if turn.changed:
                # The agent resumes from these, and must not run a tool on masked arguments.
                paused = bool(session.pause) and turn is session.turns[-1]
                kept = [await self._kept(message, paused) for message in turn.messages]
                turn.messages = [message for message in kept if message]

    async def _kept(self, message: Json, paused: bool) -> Json | None:
        if message["role"] == "user" or (paused and message["role"] != "assistant"):
            return message
        kept = dict(message)
        if content := message.get("content"):
            kept["content"] = MASK
            with suppress(RunFailure):
                kept["content"] = await self._guard.content(content)
        if message.get("toolCalls") and not paused:
            kept["toolCalls"] = [await self._kept_call(call) for call in message["toolCalls"]]
        # Providers sign reasoning, and refuse it once it is changed.
        return None if message["role"] == "reasoning" and kept != message else kept

    async def _kept_call(self, call: Json) -> Json:
        arguments = "{}"
        with suppress(RunFailure):
            arguments = await self._guard.masked_json(call["function"]["arguments"])
        return call | {"function": call["function"] | {"arguments": arguments}}


class _Stream:
    """What one run has open."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._texts: dict[tuple[type[Any], str], Sieve] = {}
        self._arguments: dict[str, list[str]] = {}

    async def screened(self, event: ag.BaseEvent) -> list[ag.BaseEvent]:
        guard = self._guard
        match event:
            case ag.TextMessageContentEvent() | ag.ReasoningMessageContentEvent():
                return await self._text(type(event), event, event.delta)
            case ag.TextMessageEndEvent():
                return [*await self._text(ag.TextMessageContentEvent, event, None), event]
            case ag.ReasoningMessageEndEvent():
                return [*await self._text(ag.ReasoningMessageContentEvent, event, None), event]
            case ag.ToolCallArgsEvent():
                self._arguments.setdefault(event.tool_call_id, []).append(event.delta)
                return []
            case ag.ToolCallEndEvent(tool_call_id=call_id, subagent_run_id=subagent):
                delta = await guard.masked_json("".join(self._arguments.pop(call_id, ())))
                whole = ag.ToolCallArgsEvent(
                    tool_call_id=call_id, delta=delta, subagent_run_id=subagent
                )
                return [whole, event] if delta else [event]
            case ag.ToolCallResultEvent():
                fields = event.model_dump(mode="json", by_alias=True)
                fields["content"] = await guard.content(fields["content"])
                fields["metadata"] = await guard.masked(event.metadata)
                return [ag.ToolCallResultEvent.model_validate(fields)]
            case ag.CustomEvent(value=file) if event.name == FILE_EVENT:
                name, data = await guard.checked(file["name"]), await guard.file(file["data"])
                return [event.model_copy(update={"value": file | {"name": name, "data": data}})]
            case ag.RunFinishedEvent():
                return [event.model_copy(update={"result": await guard.checked(event.result)})]
        fields = event.model_dump(mode="json", exclude_none=True)
        fields |= {k: await guard.masked(fields[k]) for k in (*_WORDED, *_DATA) if k in fields}
        return [type(event).model_validate(fields)]

    async def _text(self, kind: type[Any], event: Any, delta: str | None) -> list[ag.BaseEvent]:
        """A `delta` of None ends the message."""
        key, subagent = (kind, event.message_id), event.subagent_run_id
        if key not in self._texts:
            is_answer = kind is ag.TextMessageContentEvent and not subagent
            self._texts[key] = self._guard.sieve(refuses=is_answer)
        sieve = self._texts.pop(key) if delta is None else self._texts[key]
        shown = await self._guard.through(sieve, delta or "", ended=delta is None)
        if not shown:
            return []
        return [kind(message_id=event.message_id, delta=shown, subagent_run_id=subagent)]
