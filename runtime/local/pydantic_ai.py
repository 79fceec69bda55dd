"""A Pydantic AI agent, through that framework's AG-UI adapter."""

from collections.abc import Callable, Mapping
from contextlib import aclosing
from typing import Any, cast

from ag_ui.core import RunAgentInput
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.ui.ag_ui import AGUIAdapter

from runtime.local.base import Events, LocalRunner
from runtime.local.briefing import agui_input
from runtime.runner import RunInput

Options = Callable[[RunInput], Mapping[str, Any]]


class PydanticAiRunner(LocalRunner):
    reports_tool_calls = True

    def __init__(self, agent: AbstractAgent[Any, Any], options: Options | None = None) -> None:
        """`options` gives each run's arguments for `run_stream`, such as `deps` and `toolsets`."""
        self._agent = agent
        self._options = options

    async def events(self, run: RunInput) -> Events:
        options = dict(self._options(run)) if self._options else {}
        adapter = AGUIAdapter(self._agent, RunAgentInput.model_validate(agui_input(run)))
        async with aclosing(cast(Events, adapter.run_stream(**options))) as events:
            async for event in events:
                yield event
