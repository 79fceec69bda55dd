"""An agent behind a standard AG-UI endpoint."""

from collections.abc import AsyncGenerator
from typing import Literal

from runtime.messages import Json, inline_media
from runtime.runner import RunInput, Runner
from runtime.runners.briefing import agui_input
from runtime.runners.http import CHECK_SECONDS, AgentServer
from runtime.tap import current_tap, joined

_OUTCOME_SECONDS = 0.05


class AguiRunner(Runner):
    def __init__(self, server: AgentServer, url: str, history: Literal["all", "new"]) -> None:
        self._server = server
        self._url = url
        self._history = history

    async def check(self) -> None:
        """A server that lets us in gets as far as complaining about the missing body."""
        complaints = (200, 400, 422, 500)
        async with self._server.call(self._url, accept=complaints, seconds=CHECK_SECONDS):
            pass

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        body = agui_input(run, whole=self._history == "all")
        bulky = any(any(inline_media(message)) for message in body["messages"])
        async with self._server.call(self._url, body, run.request.headers, bulky=bulky) as reply:
            while (events := await reply.events()) is not None:
                if events and events[-1].get("type") == "TOOL_CALL_RESULT":
                    # That a call failed may be told only by the event after its result.
                    events += await reply.events_within(_OUTCOME_SECONDS)
                if len(events) > 1 and current_tap.get():
                    events = joined(events)
                yield events
