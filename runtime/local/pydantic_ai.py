"""A Pydantic AI agent, through that framework's AG-UI adapter."""

import mimetypes
from collections.abc import Callable, Mapping
from contextlib import aclosing
from typing import Any, cast, get_args, get_origin

from pydantic import BaseModel
from pydantic_ai import AgentRunResult, BinaryContent, DeferredToolRequests, FunctionToolset
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.ui import StateDeps
from pydantic_ai.ui.ag_ui import AGUIAdapter

from runtime.files import File
from runtime.local.base import Events, LocalRunner, as_json, bridge_input
from runtime.local.output import Output, jsonable
from runtime.local.turn import Turn
from runtime.runner import RunInput


class PydanticAiRunner(LocalRunner):
    def __init__(
        self,
        agent: AbstractAgent[Any, Any],
        options: Callable[[RunInput], Mapping[str, Any]] = lambda _: {},
    ) -> None:
        """`options` gives each run's arguments for `run_stream`, such as `deps` and `toolsets`."""
        self._agent = agent
        self._options = options
        # The adapter leaves a private tool's calls out of the stream.
        self.reports_tool_calls = not any(
            tool.ui_visibility == "private"
            for toolset in agent.toolsets
            if isinstance(toolset, FunctionToolset)
            for tool in toolset.tools.values()
        )

    async def events(self, run: RunInput) -> Events:
        options = self._all_options(run)
        results: list[AgentRunResult[Any]] = []
        adapter = AGUIAdapter(self._agent, bridge_input(run))
        stream = adapter.run_stream(**options, on_complete=results.append)
        async with aclosing(cast(Events, stream)) as events:
            async for event in events:
                wire = as_json(event)
                if wire["type"] == "RUN_FINISHED" and results:
                    output = Output()
                    for item in _unstreamed(results[0], output):
                        for each in await output.events(item):
                            yield each
                    if isinstance(deps := options["deps"], StateDeps):
                        yield {"type": "STATE_SNAPSHOT", "snapshot": jsonable(deps.state, "state")}
                    wire["result"] = output.result
                yield wire

    def _all_options(self, run: RunInput) -> dict[str, Any]:
        agent, turn = self._agent, Turn.current()
        options = {"deps": _default_deps(agent.deps_type, turn), "infer_name": False}
        # Without it no tool can ask for approval. An output validator forbids the change.
        if not getattr(agent, "_output_validators", None):
            options["output_type"] = [agent.output_type, DeferredToolRequests]
        options |= self._options(run)
        if turn.tools:
            options["toolsets"] = [*options.get("toolsets", ()), FunctionToolset(turn.tools)]
        return options


def _default_deps(deps_type: Any, turn: Turn) -> Any:
    if get_origin(deps_type) is StateDeps:
        # The adapter fills it in, and needs only its type.
        (kind,) = get_args(deps_type)
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        return StateDeps(kind.model_construct() if is_model else {})
    return turn if deps_type is Turn else None


def _unstreamed(result: AgentRunResult[Any], output: Output) -> list[object]:
    """AG-UI has no event for the model's files, or for an answer given through a tool."""
    items: list[object] = [_file(each) for each in result.response.files]
    if isinstance(result.output, DeferredToolRequests | BinaryContent):
        return items
    if result.response.tool_calls:
        items.append(result.output)
    elif not isinstance(result.output, str):
        output.result = jsonable(result.output, "output")
    return items


def _file(content: BinaryContent) -> File:
    name = "output" + (mimetypes.guess_extension(content.media_type) or "")
    return File(name, content.media_type, content.data)
