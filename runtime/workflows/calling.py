"""One call to a step's agent: the whole pipeline, with its own hooks and a session of its own."""

from collections.abc import AsyncGenerator, Sequence
from copy import deepcopy

from ag_ui.core import BaseEvent

from runtime.agent import Agent
from runtime.approvals import Approvals, Asked
from runtime.chat_service import ChatService
from runtime.limits import Limits
from runtime.messages import Json
from runtime.requests import AgentRequest, ChatRequest
from runtime.runtime import Runtime
from runtime.session import Session


class StepCall:
    """It is its runtime's `SessionStore`, since the workflow's progress keeps the session."""

    def __init__(self, agent: Agent, session: Session, volatile: Json, limits: Limits) -> None:
        self.session = session
        self._volatile = volatile
        self._approvals = Approvals()
        self._service = ChatService(Runtime([agent], self, self._approvals, limits=limits))

    async def load(self, session_id: str, limits: Limits) -> Session:
        session = deepcopy(self.session)
        # What the system's hooks offer to the workflow is meant for its agents.
        session.volatile = dict(self._volatile)
        return session

    async def save(self, session: Session) -> None:
        self.session = session

    async def decide(self, decided: Sequence[Asked]) -> None:
        await self._approvals.record(decided)

    def events(
        self, request: ChatRequest, requests: Sequence[AgentRequest]
    ) -> AsyncGenerator[BaseEvent]:
        return self._service.execute_stream(request, requests)

    async def asked(self) -> list[Asked]:
        return await self._approvals.open(self.session.id)
