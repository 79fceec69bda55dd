"""One conversation with one agent, for clients that keep it open: a terminal, say."""

from collections.abc import AsyncGenerator, Sequence
from uuid import uuid4

from ag_ui.core import BaseEvent, RunErrorEvent

from runtime.agent import Agent
from runtime.errors import Failure
from runtime.events import failure_of, reply_of
from runtime.requests import AgentReply, AgentRequest, AgentRequestText, ChatRequest
from runtime.runtime import Runtime


class AgentService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.approvals = runtime.approvals
        self.select()

    def agents(self) -> list[Agent]:
        return self._runtime.agents()

    def select(self, session_id: str | None = None, name: str | None = None) -> None:
        """By default a new session, with the first agent."""
        self.agent = self._runtime.agent(name)
        self.session_id = session_id or uuid4().hex

    def new(self) -> None:
        self.select(name=self.agent.name)

    async def run(self, prompt: str) -> AgentReply:
        return await self.run_multi([AgentRequestText(prompt=prompt)])

    async def run_multi(
        self, requests: Sequence[AgentRequest], request: ChatRequest | None = None
    ) -> AgentReply:
        """The whole reply, or a hook's words if it halts. Raises `RunFailure`."""
        events = [event async for event in self.stream_multi(requests, request)]
        if not isinstance(ending := events[-1], RunErrorEvent):
            return reply_of(events)
        if ending.code == Failure.HALTED:
            return AgentReply(ending.message)
        raise failure_of(ending)

    def stream_multi(
        self, requests: Sequence[AgentRequest], request: ChatRequest | None = None
    ) -> AsyncGenerator[BaseEvent]:
        """With no requests, resume the pause. `request` adds who is asking."""
        request = request or ChatRequest(session_id=self.session_id, resume=not requests)
        key = self._session_key(request.session_id)
        return self._runtime.stream(self.agent, key, request, list(requests))

    def _session_key(self, session_id: str) -> str:
        """What the history is kept under. The gateway's own ids name the agent already."""
        return session_id
