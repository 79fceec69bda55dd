"""An agent of the OpenAI Agents SDK, which has no AG-UI bridge: its events are translated here."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from agents import Agent, Runner, RunState, ToolApprovalItem, function_tool

from runtime.files import File, from_base64
from runtime.local.base import Events, LocalRunner, keep_for_resume, take_paused
from runtime.local.output import Output
from runtime.local.turn import Turn
from runtime.messages import Json, file_name, inline_media, left_out, text_of
from runtime.runner import RunInput

_TEXT = ("response.output_text.delta", "response.refusal.delta")


class OpenAiAgentsRunner(LocalRunner):
    reports_tool_calls = True

    def __init__(
        self, agent: Agent[Any], options: Callable[[RunInput], Mapping[str, Any]] = lambda _: {}
    ) -> None:
        """`options` gives each run's arguments for `run_streamed`, such as `context`."""
        self._agent = agent
        self._options = options

    async def events(self, run: RunInput) -> Events:
        turn, agent = Turn.current(), self._agent
        if turn.tools:
            agent = agent.clone(tools=[*agent.tools, *map(function_tool, turn.tools)])
        options: dict[str, Any] = {"context": turn, **self._options(run)}
        start: Any
        if saved := take_paused(run):
            start = await _decided(agent, saved, turn.resume, options.pop("context"))
        else:
            messages = [*run.session.messages, run.message or {}]
            start = [item for message in messages for item in _input_items(message)]
        result = Runner.run_streamed(agent, start, **options)
        translation = _Translation()
        try:
            async for event in result.stream_events():
                for each in await translation.events(event):
                    yield each
        finally:
            if not result.is_complete:
                result.cancel()
        if result.interruptions:
            record = result.to_state().to_json(context_serializer=lambda _: {})
            keep_for_resume(run, json.dumps(record))
        elif not translation.answered:
            for each in await translation.output.events(result.final_output):
                yield each
        yield translation.output.finished(*map(_interrupt, result.interruptions))


class _Translation:
    def __init__(self) -> None:
        self.output = Output()
        self.answered = False
        """Whether the last thing that happened was text, which then is the final output."""
        self._structured = False

    async def events(self, event: Any) -> list[Json]:
        if event.type == "agent_updated_stream_event":
            self._structured = event.new_agent.output_type not in (None, str)
        elif event.type == "raw_response_event":
            if event.data.type in _TEXT and not self._structured:
                self.answered = True
                return await self.output.events(event.data.delta)
            if event.data.type == "response.output_item.added":
                return await self._spelled(_call_start(event.data.item.model_dump()))
        elif event.name in ("tool_called", "handoff_requested"):
            return await self._spelled(_call(event.item.to_input_item()))
        elif event.name in ("tool_output", "handoff_occured"):
            item = event.item.to_input_item()
            return await self._spelled([_result(item["call_id"], item.get("output", ""))])
        return await self.output.events(None)

    async def _spelled(self, items: list[Any]) -> list[Json]:
        self.answered = self.answered and not items
        return [event for item in items for event in await self.output.events(item)]


def _call_start(item: Json) -> list[Any]:
    """As soon as the model begins a call: one that the provider runs is over when it is whole."""
    if not item["type"].endswith("_call"):
        return []
    name = item.get("name") or item["type"].removesuffix("_call")
    return [{"type": "TOOL_CALL_START", "toolCallId": _call_id(item), "toolCallName": name}]


def _call(item: Json) -> list[Any]:
    about = {"toolCallId": _call_id(item)}
    events = [
        *_call_start(item),
        {"type": "TOOL_CALL_ARGS", "delta": item.get("arguments") or "{}", **about},
        {"type": "TOOL_CALL_END", **about},
    ]
    if not item.get("call_id"):
        # The provider ran it, and no result follows.
        events.append(_result(item["id"], item.get("output") or "done"))
    if item["type"] == "image_generation_call" and item.get("result"):
        kind = item.get("output_format") or "png"
        events.append(File(f"image.{kind}", f"image/{kind}", from_base64(item["result"])))
    return events


def _call_id(item: Json) -> str:
    return str(item.get("call_id") or item["id"])


def _result(call_id: str, output: object) -> Json:
    content = output if isinstance(output, str) else json.dumps(output, default=str)
    return {"type": "TOOL_CALL_RESULT", "toolCallId": call_id, "content": content}


def _interrupt(item: ToolApprovalItem) -> Json:
    details = {"tool_name": item.name, "arguments": item.arguments}
    return {
        "id": item.call_id,
        "reason": "tool_call",
        "toolCallId": item.call_id,
        "metadata": details,
    }


async def _decided(agent: Agent[Any], saved: str, answers: list[Json], context: Any) -> Any:
    state = await RunState.from_json(agent, json.loads(saved), context_override=context)
    approved = {each["interruptId"] for each in answers if each.get("payload") is True}
    for item in state.get_interruptions():
        (state.approve if item.call_id in approved else state.reject)(item)
    return state


def _input_items(message: Json) -> Iterator[Json]:
    text = text_of(message)
    match message.get("role"):
        case "user":
            media = [_media(part) for part in inline_media(message)]
            words = [{"type": "input_text", "text": text}] if text else []
            yield {"role": "user", "content": words + media if media else text}
        case "assistant":
            if text:
                yield {"role": "assistant", "content": text}
            for call in message.get("toolCalls", ()):
                yield {"type": "function_call", "call_id": call["id"], **call["function"]}
        case "tool":
            yield {"type": "function_call_output", "call_id": message["toolCallId"], "output": text}


def _media(part: Json) -> Json:
    address = f"data:{part['source']['mimeType']};base64,{part['source']['value']}"
    if part["type"] == "image":
        return {"type": "input_image", "image_url": address, "detail": "auto"}
    if part["type"] == "document":
        return {"type": "input_file", "filename": file_name(part), "file_data": address}
    return {"type": "input_text", "text": left_out(file_name(part))}
