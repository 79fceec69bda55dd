"""A Google ADK agent or app, through ag-ui-adk."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any

from ag_ui_adk import ADKAgent
from google.adk.agents import BaseAgent, LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.plugins import BasePlugin
from google.adk.sessions import InMemorySessionService, Session

from runtime.local.base import (
    Events,
    LocalRunner,
    as_json,
    bridge_input,
    keep_for_resume,
    take_paused,
)
from runtime.local.turn import Turn
from runtime.messages import Json
from runtime.runner import RunInput

_CONFIRMATION = "adk_request_confirmation"
_STOCK_HINT = "Please approve or reject the tool call"
_NOT_YET = '{"error": "This tool call requires confirmation, please approve or reject."}'
_USER = "user"
_NO_LIMIT = 10**6
"""Seconds. The runtime keeps the run's time limits."""


class AdkRunner(LocalRunner):
    """The transcript is its memory: each run has a new ADK session, kept only across a pause."""

    def __init__(self, target: BaseAgent | App) -> None:
        if not isinstance(target, App):
            resumable = ResumabilityConfig(is_resumable=True)
            target = App(name="agent", root_agent=target, resumability_config=resumable)
        self._app = target
        self.reports_tool_calls = all(
            type(agent) is LlmAgent and not agent.code_executor
            for agent in _family(self._app.root_agent)
        )

    async def events(self, run: RunInput) -> Events:
        sessions = InMemorySessionService()
        names: Json = {
            "app_name": self._app.name,
            "user_id": _USER,
            "session_id": run.session.thread_id,
        }
        changes: Json = {}
        if saved := take_paused(run):
            await _restore(sessions, names, Session.model_validate_json(saved))
            changes["messages"] = []
        plugin = _RunPlugin("threadline")
        bridge = ADKAgent.from_app(
            self._for_one_run(plugin),
            user_id=_USER,
            session_service=sessions,
            execution_timeout_seconds=_NO_LIMIT,
            use_thread_id_as_session_id=True,
            allow_scoped_state_keys=True,
            emit_interrupt_outcome=True,
        )
        confirmations = _Confirmations()
        try:
            async with aclosing(bridge.run(bridge_input(run, **changes))) as events:
                async for event in events:
                    if shown := confirmations.translated(as_json(event)):
                        yield shown
            if confirmations.paused and (session := await sessions.get_session(**names)):
                keep_for_resume(run, session.model_dump_json(exclude_none=True))
        finally:
            plugin.stop()
            await bridge.close()

    def _for_one_run(self, plugin: BasePlugin) -> App:
        root, offered = self._app.root_agent, Turn.current().tools
        if offered and isinstance(root, LlmAgent):
            root = root.clone({"tools": [*root.tools, *offered]})
        changes = {"root_agent": root, "plugins": [plugin, *self._app.plugins]}
        return self._app.model_copy(update=changes)


class _RunPlugin(BasePlugin):
    """The bridge runs the agent in a task that it leaves running when its stream is closed."""

    _task: asyncio.Task[Any] | None = None

    async def before_run_callback(self, **_: Any) -> None:
        self._task = asyncio.current_task()

    async def after_model_callback(self, **_: Any) -> None:
        # Called for each word. ADK itself gives the event loop no turn while words keep coming.
        await asyncio.sleep(0)

    def stop(self) -> None:
        if self._task:
            self._task.cancel()


class _Confirmations:
    """ADK asks through a tool call of its own. People are asked about the call that it guards."""

    def __init__(self) -> None:
        self.paused = False
        self._hidden: set[str] = set()

    def translated(self, event: Json) -> Json | None:
        if event.get("toolCallName") == _CONFIRMATION:
            self._hidden.add(event["toolCallId"])
        if event.get("toolCallId") in self._hidden:
            return None
        if event["type"] == "TOOL_CALL_RESULT" and event["content"] == _NOT_YET:
            return None
        if event["type"] == "STATE_SNAPSHOT":
            state = event["snapshot"].items()
            event["snapshot"] = {key: value for key, value in state if not _is_bridges(key)}
        for interrupt in event.get("outcome", {}).get("interrupts", ()):
            self.paused = True
            match interrupt:
                case {"metadata": {"adk": {"originalFunctionCall": {"id": call_id}}}}:
                    interrupt["toolCallId"] = call_id
            if interrupt.get("message", "").startswith(_STOCK_HINT):
                del interrupt["message"]
        return event


def _is_bridges(key: str) -> bool:
    return key.startswith("_ag_ui") or key == "pending_tool_calls"


async def _restore(sessions: InMemorySessionService, names: Json, saved: Session) -> None:
    session = await sessions.create_session(**names, state=saved.state)
    for event in saved.events:
        await sessions.append_event(session, event)


def _family(agent: Any) -> Iterator[Any]:
    yield agent
    for each in getattr(agent, "sub_agents", ()):
        yield from _family(each)
