"""The job of an API request: run the agent into the request's log, and always end that log."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from ag_ui import core as ag
from pydantic import BaseModel

from gateway import wording
from gateway.api.attachments import store_file
from gateway.api.log import Logs, LogWriter
from gateway.api.shown import Shown, closings
from gateway.queue.job import Handler, Job
from gateway.settings import MIB
from gateway.store import api_runs, api_threads
from gateway.store.api_runs import ApiRun, agent_session
from gateway.store.api_threads import StoredFile, ThreadMessage
from gateway.store.database import Database, Work
from gateway.turns.agent_run import Ending
from gateway.turns.requests import file_request
from gateway.turns.services import Services
from runtime.errors import Failure
from runtime.events import reply_of
from runtime.files import File, from_base64
from runtime.requests import AgentRequest, AgentRequestAny, AgentRequestText, Caller, ChatRequest
from runtime.wire.decisions import NOT_ASKED, Decision, settle

log = logging.getLogger(__name__)

_GAVE_UP = Ending(outcome="failed", failure=Failure.FAILED, message="no attempts are left")
_TOO_LATE = Ending(outcome="failed", failure=NOT_ASKED)
_INTERRUPTED = (
    "The gateway was restarted, and this answer was cut off. The agent may already have acted, so "
    "it was not asked again. (Reference {})"
)


class Order(BaseModel):
    """The body of the job."""

    run: ApiRun
    prompt: str
    files: list[StoredFile] = []
    context: dict[str, Any]
    decisions: Sequence[Decision]
    decided_by: str
    earlier: str
    surface: str
    user_id: str | None
    group_id: str | None
    thread_name: str | None
    reasoning: bool

    def chat_request(self) -> ChatRequest:
        run = self.run
        return ChatRequest(
            session_id=agent_session(run.session_id, run.agent),
            request_id=run.id,
            agent=run.agent,
            user_id=self.user_id,
            group_id=self.group_id,
            thread_name=self.thread_name,
            resume=bool(self.decisions),
            caller=Caller(
                platform=self.surface, conversation_id=run.session_id, user_id=self.user_id or ""
            ),
        )

    def message(
        self, role: Literal["user", "assistant"], content: str, files: list[StoredFile]
    ) -> ThreadMessage:
        return ThreadMessage(
            message_id=f"{self.run.id}-{role}",
            request_id=self.run.request_id,
            role=role,
            user_id=self.user_id or "",
            agent=self.run.agent,
            content=content,
            attachments=files,
        )


class RunHandler(Handler):
    def __init__(self, services: Services, database: Database) -> None:
        self.logs = Logs(database)
        self._services = services

    async def handle(self, job: Job) -> None:
        attempt = _Attempt(self._services, self.logs, job)
        if await attempt.is_wanted():
            await attempt.end(await attempt.recover() or await attempt.run())

    async def give_up(self, job: Job) -> None:
        attempt = _Attempt(self._services, self.logs, job)
        if await attempt.is_wanted():
            await attempt.writer.recover()
            self._services.runs.count(job, _GAVE_UP)
            await attempt.end(_GAVE_UP)


class _Attempt:
    def __init__(self, services: Services, logs: Logs, job: Job) -> None:
        self._services = services
        self._job = job
        self._order = Order.model_validate_json(job.row.body)
        self._run = self._order.run
        self._request = self._order.chat_request()
        self.writer = LogWriter(logs, job, self._run.id)

    async def is_wanted(self) -> bool:
        """Not once its caller has had the last event, or it has been erased."""
        return await self._job.run(partial(api_runs.has_ended, run=self._run.id)) is False

    async def recover(self) -> Ending | None:
        """How an earlier attempt's run ends. None means that the agent is to run."""
        runs, job = self._services.runs, self._job
        if not runs.was_cut_short(job):
            return None
        if (
            not job.stopped.is_set()
            and await runs.may_repeat(job, self._request)
            # A chat's message can be rewritten. What a client has read cannot.
            and await job.run(partial(api_runs.take_back, run=self._run.id))
        ):
            return None
        await self.writer.recover()
        ending = Ending(outcome="stopped" if job.stopped.is_set() else "interrupted")
        runs.count(job, ending)
        return ending

    async def run(self) -> Ending:
        services, order, request = self._services, self._order, self._request
        if self._job.stopped.is_set():
            return Ending(outcome="stopped")
        if order.decisions and not await settle(
            services.chat.approvals,
            request.session_id,
            order.decisions,
            by=order.decided_by,
            key=self._run.id,
        ):
            return _TOO_LATE
        requests = await self._requests()
        max_file_bytes = int(services.settings.max_turn_attachments_mib * MIB)
        shown = Shown(max_file_bytes, reasoning=order.reasoning)

        def sink(event: ag.BaseEvent) -> None:
            if seen := shown(event):
                self.writer.add(seen)

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.writer.keep_writing())
                ending = await services.runs.run(self._job, request, requests, sink)
                self.writer.pause()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        return ending

    async def end(self, ending: Ending) -> None:
        if self._order.decisions and not ending.finished:
            # Or they would ride along with whatever message comes next.
            await self._services.chat.approvals.reopen(self._request.session_id, self._run.id)
        last = [*closings(self.writer.events), self._last_event(ending)]
        record = [await self._record()] if self._order.user_id else []
        await self.writer.end(last, ending, *record)

    async def _requests(self) -> list[AgentRequest]:
        order = self._order
        requests: list[AgentRequest] = []
        if order.earlier and not order.decisions and await self._is_first_turn():
            recap = f"[The conversation so far]\n{order.earlier}\n\n[The new message]"
            requests.append(AgentRequestText(prompt=recap))
        if order.prompt:
            requests.append(AgentRequestText(prompt=order.prompt))
        for stored in order.files:
            if file := await self._services.files.get(stored.attachment_id):
                requests.append(await asyncio.to_thread(file_request, file))
        return requests + [AgentRequestAny(name=k, content=v) for k, v in order.context.items()]

    async def _is_first_turn(self) -> bool:
        query = "SELECT 1 FROM turns WHERE session_id = :id LIMIT 1"
        return not await self._job.run(lambda sql: sql(query, id=self._request.session_id).first())

    def _last_event(self, ending: Ending) -> ag.BaseEvent:
        reference = self._job.reference
        finished = ag.RunFinishedEvent(thread_id=self._run.session_id, run_id=self._run.request_id)
        if ending.finished:
            finished.result, finished.outcome = ending.finished.result, ending.finished.outcome
            if isinstance(finished.outcome, ag.RunFinishedInterruptOutcome):
                # An agent may use one id for many pauses, and a replayed answer would fit them all.
                for interrupt in finished.outcome.interrupts:
                    interrupt.id = (interrupt.metadata or {})["askedId"]
            return finished
        if ending.outcome == "stopped":
            finished.outcome = ag.RunFinishedCancelledOutcome()
            return finished
        if ending is _TOO_LATE:
            message = "The interrupt has expired or is already settled."
        elif ending.failure == Failure.HALTED:
            message = ending.message
        elif ending.outcome == "interrupted":
            log.error("%s on the API was cut short, and is not safe to repeat", reference)
            message = _INTERRUPTED.format(reference)
        else:
            log.error("%s on the API failed: %s: %s", reference, ending.failure, ending.message)
            message = wording.failure(ending.failure, reference, cut_off=False)
        return ag.RunErrorEvent(message=message, code=ending.failure or ending.outcome)

    async def _record(self) -> Work[None]:
        reply, files = reply_of(self.writer.events), []
        for each in reply.files:
            with suppress(ValueError):
                data = await asyncio.to_thread(from_base64, each.file_data)
                file = File(each.name, each.mime_type, data)
                files.append(await store_file(self._services.files, self._request.session_id, file))
        message = self._order.message("assistant", reply.text, files)
        return partial(api_threads.record, session_id=self._run.session_id, message=message)
