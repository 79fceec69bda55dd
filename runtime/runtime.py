"""The pipeline of every run: lock, pre-hooks, runner, post-hooks, save."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial
from weakref import WeakValueDictionary

from ag_ui.core import BaseEvent, RunErrorEvent, RunStartedEvent

from runtime.agent import Agent
from runtime.approvals import Approvals
from runtime.errors import RunFailure, UnknownAgent
from runtime.events import error_event, failure_of
from runtime.hooks import PostHook, PreHook
from runtime.limits import Limits
from runtime.requests import AgentRequest, ChatRequest
from runtime.run import Run
from runtime.screening import (
    Screen,
    failing_closed,
    screen_answer,
    screen_question,
    screen_requests,
)
from runtime.session import MemorySessions, Session, SessionStore, current_session

log = logging.getLogger(__name__)


class Runtime:
    """Surfaces call a service, never this."""

    def __init__(
        self,
        agents: Sequence[Agent],
        sessions: SessionStore | None = None,
        approvals: Approvals | None = None,
        pre_hooks: Sequence[PreHook] = (),
        post_hooks: Sequence[PostHook] = (),
        limits: Limits = Limits(),  # noqa: B008
    ) -> None:
        self.approvals = approvals or Approvals()
        self._agents = {agent.name: agent for agent in agents}
        self._sessions = sessions or MemorySessions()
        self._pre_hooks = pre_hooks
        self._post_hooks = post_hooks
        self._limits = limits
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def agents(self) -> list[Agent]:
        return list(self._agents.values())

    def agent(self, name: str | None) -> Agent:
        """With no name, the first."""
        if agent := self._agents.get(name or next(iter(self._agents), "")):
            return agent
        raise UnknownAgent(f"there is no agent {name!r}. Known: {', '.join(self._agents)}")

    async def stream(
        self, agent: Agent, session_key: str, request: ChatRequest, requests: list[AgentRequest]
    ) -> AsyncGenerator[BaseEvent]:
        yield RunStartedEvent(thread_id=request.session_id, run_id=request.request_id)
        async with self._holding(session_key) as session:
            session.volatile["request"] = request
            pre_hooks = (*agent.pre_hooks, *self._pre_hooks)
            post_hooks = (*self._post_hooks, *agent.post_hooks)
            answers = partial(screen_answer, pre_hooks, session, agent)
            run = Run(agent.runner, session, request, self.approvals, self._limits, answers)
            rest: list[BaseEvent] = []
            try:
                with failing_closed():
                    requests = await screen_requests(pre_hooks, session, agent, requests)
                screens = [Screen(hook, session, requests, agent) for hook in post_hooks]
                async with aclosing(run.events(requests)) as batches:
                    async for events in batches:
                        for screen in screens:
                            with failing_closed():
                                events = await screen.let_through(events)
                        for event in events:
                            yield event
                with failing_closed():
                    run.asked = [
                        await screen_question(post_hooks, session, agent, each)
                        for each in run.asked
                    ]
                ending = run.ending()
                for screen in screens:
                    with failing_closed():
                        rest, ending = await screen.finish(rest, ending)
            except RunFailure as failure:
                rest, ending, run.asked = [], error_event(failure), []
            finally:
                unsaved = await self._save(session, agent, post_hooks) if run.changed else None
            if unsaved:
                rest, ending, run.asked = [], error_event(unsaved), []
            if run.asked:
                await self.approvals.record(run.asked)
        if isinstance(ending, RunErrorEvent) and (said := failure_of(ending).said):
            log.debug("The agent %s said of its error: %r", agent.name, said)
        # Outside the lock, since a consumer may never come back after the last event.
        for event in (*rest, ending):
            yield event

    async def _save(
        self, session: Session, agent: Agent, hooks: Sequence[PostHook]
    ) -> RunFailure | None:
        """A hook's failure is returned, since raising it could swallow a stop."""
        try:
            for hook in hooks:
                await hook.on_save(session, agent)
        except Exception as error:
            return RunFailure.of(error)
        await self._sessions.save(session)
        return None

    @asynccontextmanager
    async def _holding(self, session_id: str) -> AsyncIterator[Session]:
        async with self._locks.setdefault(session_id, asyncio.Lock()):
            session = await self._sessions.load(session_id, self._limits)
            # No token: a generator may be closed in another context than it began in.
            outer = current_session.get()
            current_session.set(session)
            try:
                yield session
            finally:
                session.volatile.clear()
                current_session.set(outer)
