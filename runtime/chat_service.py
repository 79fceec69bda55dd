"""Run one request at a time, for surfaces that bring their own session ids."""

from collections.abc import AsyncGenerator, Sequence

from ag_ui.core import BaseEvent

from runtime.agent import Agent
from runtime.agent_service import AgentService
from runtime.requests import AgentReply, AgentRequest, AgentRequestText, ChatRequest
from runtime.runtime import Runtime


class ChatService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.approvals = runtime.approvals

    def agents(self) -> list[Agent]:
        return self._runtime.agents()

    def agent(self, name: str | None = None) -> Agent:
        """With no name, the first. Raises `UnknownAgent`."""
        return self._runtime.agent(name)

    async def execute(
        self, request: ChatRequest, requests: Sequence[AgentRequest] | None = None
    ) -> AgentReply:
        """The whole reply. Raises `RunFailure`."""
        return await self._select(request).run_multi(_listed(request, requests), request)

    def execute_stream(
        self, request: ChatRequest, requests: Sequence[AgentRequest] | None = None
    ) -> AsyncGenerator[BaseEvent, None]:
        """The run's events, from RUN_STARTED to exactly one RUN_FINISHED or RUN_ERROR.

        `requests` take the place of `request.prompt`. An agent's failure is never raised. To stop
        the run, cancel the reading task inside `contextlib.aclosing`, or close the iterator.
        """
        return self._select(request).stream_multi(_listed(request, requests), request)

    def _select(self, request: ChatRequest) -> AgentService:
        service = AgentService(self._runtime)
        service.select(request.session_id, request.agent)
        return service


def _listed(
    request: ChatRequest, requests: Sequence[AgentRequest] | None
) -> Sequence[AgentRequest]:
    if requests is not None:
        return requests
    return [AgentRequestText(prompt=request.prompt)] if request.prompt else []
