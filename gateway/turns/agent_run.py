"""Run the agent for a job: once, unless running it again cannot repeat an action."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import Any, Literal

from ag_ui.core import BaseEvent, EventType, RunFinishedEvent
from pydantic import BaseModel, Field

from gateway.backoff import backoff
from gateway.metrics import Metrics
from gateway.queue.job import Job, Postponed
from gateway.queue.workers import Workers
from gateway.settings import Settings
from gateway.store import memory
from gateway.tracing import span, trace_headers
from runtime.chat_service import ChatService
from runtime.errors import Failure
from runtime.requests import AgentRequest, ChatRequest

log = logging.getLogger(__name__)

CHECKPOINT = "request"
_ENDINGS = (EventType.RUN_FINISHED, EventType.RUN_ERROR)
_TEXT = EventType.TEXT_MESSAGE_CONTENT
type Sink = Callable[[BaseEvent], None]


class Ending(BaseModel):
    outcome: Literal["answered", "paused", "failed", "stopped", "interrupted"]
    """`interrupted`: the gateway died under the run, which is not safe to repeat."""
    failure: str | None = None
    """A `Failure`."""
    message: str = ""
    finished: RunFinishedEvent | None = Field(default=None, exclude=True)
    """The run's last event, for as long as the process lives."""


class _Request(BaseModel):
    sent: bool


class AgentRuns:
    def __init__(
        self, service: ChatService, workers: Workers, settings: Settings, metrics: Metrics
    ) -> None:
        self._service = service
        self._workers = workers
        self._settings = settings
        self._metrics = metrics
        self._tool_users: set[str] = set()

    @staticmethod
    def was_cut_short(job: Job) -> bool:
        """Whether an earlier attempt may have reached the agent."""
        request = job.saved(CHECKPOINT, _Request)
        return bool(request and request.sent)

    async def may_repeat(self, job: Job, request: ChatRequest) -> bool:
        rule = self._settings.rerun
        if self._service.agent(request.agent).runner.keeps_progress:
            return rule != "never"
        if request.resume or rule != "safe":
            return rule == "always" and not request.resume
        agent = self._service.agent(request.agent)
        key = tool_use_key(agent.name)
        used_tools = await job.run(lambda sql: memory.recall(sql, "", key))
        return agent.runner.reports_tool_calls and not used_tools

    async def run(
        self,
        job: Job,
        request: ChatRequest,
        requests: Sequence[AgentRequest] | None,
        sink: Sink,
    ) -> Ending:
        """Pass every event but the last to `sink`. The caller then calls `Job.save_answer`."""
        reading = self._run_patiently(job, request, requests, sink)
        ending = await unless_stopped(job, reading) or Ending(outcome="stopped")
        self.count(job, ending)
        return ending

    def count(self, job: Job, ending: Ending) -> None:
        self._metrics.runs.labels(job.row.account, ending.outcome).inc()

    async def _run_patiently(
        self, job: Job, request: ChatRequest, requests: Sequence[AgentRequest] | None, sink: Sink
    ) -> Ending:
        waits, deadline = backoff(4), 0.0
        while True:
            async with self._workers.place():
                if self._workers.draining:
                    raise Postponed
                if job.stopped.is_set():
                    return Ending(outcome="stopped")
                await job.save(CHECKPOINT, _Request(sent=True))
                with span("agent", agent=request.agent or ""):
                    traced = request.model_copy(update={"headers": trace_headers()})
                    ending = await self._read(job, traced, requests, sink)
            deadline = deadline or time.monotonic() + self._settings.agent_patience_seconds
            if ending.failure != Failure.UNREACHABLE or time.monotonic() >= deadline:
                return ending
            await job.save(CHECKPOINT, _Request(sent=False))
            await asyncio.sleep(min(next(waits), deadline - time.monotonic()))

    async def _read(
        self, job: Job, request: ChatRequest, requests: Sequence[AgentRequest] | None, sink: Sink
    ) -> Ending:
        last: Any = None
        async with aclosing(self._service.execute_stream(request, requests)) as events:
            async for event in events:
                if event.type is _TEXT:
                    sink(event)
                elif event.type in _ENDINGS:
                    last = event
                else:
                    if event.type is EventType.TOOL_CALL_START:
                        await self._note_tool_use(job, self._service.agent(request.agent).name)
                    sink(event)
        if last.type is EventType.RUN_ERROR:
            return Ending(outcome="failed", failure=last.code, message=last.message)
        paused = last.outcome is not None and last.outcome.type == "interrupt"
        return Ending(outcome="paused" if paused else "answered", finished=last)

    async def _note_tool_use(self, job: Job, agent: str) -> None:
        """Committed at once: from here on, none of this agent's runs is repeated unasked."""
        if agent not in self._tool_users:
            await job.run(lambda sql: memory.remember(sql, "", tool_use_key(agent), True))
            self._tool_users.add(agent)


async def unless_stopped[T](job: Job, work: Coroutine[Any, Any, T]) -> T | None:
    """The work's result, or None if a person stops the job first, which cancels the work."""
    working, stopping = asyncio.create_task(work), asyncio.create_task(job.stopped.wait())
    try:
        await asyncio.wait((working, stopping), return_when=asyncio.FIRST_COMPLETED)
    finally:
        stopping.cancel()
        if working.cancel():
            await asyncio.wait([working])
    return None if working.cancelled() else working.result()


def tool_use_key(agent: str) -> str:
    return f"uses tools {agent}"
