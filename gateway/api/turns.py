"""The one way in for every API surface: submit a turn to the queue, and read its events."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from ag_ui.core import BaseEvent, RunStartedEvent
from pydantic import TypeAdapter, ValidationError

from gateway.api import REQUEST_KIND, handler_of
from gateway.api.attachments import store_files
from gateway.api.errors import Refusal
from gateway.api.log import Logs, encoded
from gateway.api.runs import Order, RunHandler
from gateway.store import api_runs, api_threads, jobs
from gateway.store.api_runs import ApiRun, agent_session, lane_of
from gateway.store.database import Database, Transaction
from gateway.store.jobs import NewJob
from gateway.turns.services import Services
from runtime.approvals import Asked
from runtime.errors import InvalidAnswer, UnknownAgent
from runtime.events import reply_of
from runtime.files import File
from runtime.messages import valid_unicode
from runtime.requests import AgentRequestFile
from runtime.wire import decisions
from runtime.wire.decisions import Decision, NotAsked, NotTheRequester
from runtime.wire.submission import Id, Link, Submission

if TYPE_CHECKING:
    from gateway.node import Gateway

_ID: TypeAdapter[str] = TypeAdapter(Id)


class Turns:
    """Its methods raise `Refusal`, or `StoreUnavailable`."""

    def __init__(self, services: Services, database: Database, logs: Logs) -> None:
        self.chat = services.chat
        self.settings = services.settings
        self._services = services
        self._database = database
        self._logs = logs

    @classmethod
    def of(cls, gateway: Gateway) -> Turns:
        logs = cast(RunHandler, handler_of(gateway, REQUEST_KIND)).logs
        return cls(gateway.services, gateway.database, logs)

    async def submit(
        self, asked: Submission, shape: str = "agui", *, reasoning: bool = False
    ) -> ApiRun:
        """Returns once the request is on disk. It then runs, whether or not anyone reads it."""
        check_id("session_id", asked.session_id)
        for name in ("request_id", "user_id", "group_id", "thread_name", "message_id"):
            if value := getattr(asked, name):
                check_id(name, value)
        agent, session_id = self.agent_name(asked.agent), asked.session_id
        if asked.request_id and (known := await self._known(asked.request_id, session_id)):
            return known[0]
        self._services.workers.require_broker()
        run_id = uuid4().hex
        run = ApiRun(run_id, asked.request_id or run_id, session_id, agent, shape)
        pause = (
            await self.chat.approvals.open(agent_session(session_id, agent)) if asked.resume else []
        )
        order = Order(
            run=run,
            prompt=_prompt(asked),
            # A backend that names nobody resumes the run for whoever began it.
            user_id=asked.user_id or (pause[0].requester if pause else None) or None,
            group_id=asked.group_id,
            thread_name=asked.thread_name,
            context=dict(asked.context),
            decisions=_decisions(asked, pause),
            decided_by=asked.user_id or api_runs.ACCOUNT,
            earlier=asked.earlier,
            surface=asked.surface,
            reasoning=reasoning,
        )
        files = [each for each in asked.attachments if isinstance(each, File)]
        order.files = await store_files(self._services, agent_session(session_id, agent), files)
        if not (order.prompt.strip() or order.files or order.decisions):
            raise Refusal(400, "prompt: there is no text, attachment or resume to send.")
        body = _stored(order)
        run = await self._database.run(lambda sql: self._enqueue(sql, order, body, asked))
        self._services.workers.wake(lane_of(session_id))
        return run

    async def find(self, request_id: str, session_id: str | None = None) -> ApiRun:
        check_id("request_id", request_id)
        if not (found := await self._known(request_id, session_id)):
            raise Refusal(404, "No request has this request_id.")
        if len(found) > 1:
            raise Refusal(409, "Several sessions have used this request_id. Give session_id too.")
        return found[0]

    def events(self, run: ApiRun, *, gist: bool = False) -> AsyncGenerator[BaseEvent]:
        """From RUN_STARTED to one RUN_FINISHED or RUN_ERROR, live, and the same for each reader.

        The `gist` has no snapshots, and the words that were stored together are one event.
        """
        return self._logs.follow(run.id, gist=gist)

    async def read(self, run: ApiRun) -> list[BaseEvent]:
        """The gist of the whole run."""
        async with aclosing(self.events(run, gist=True)) as events:
            return [event async for event in events]

    async def file(self, run: ApiRun, number: int) -> AgentRequestFile:
        """One that the agent made, counted from 0."""
        files = reply_of(await self.read(run)).files if await self.ended(run, 0) else ()
        if number >= len(files):
            raise Refusal(404, "The run has not ended, or has no such file.")
        return files[number]

    async def ended(self, run: ApiRun, seconds: float) -> bool:
        """Wait for the end. Until its `events` are read, a crash may still start a run over."""
        return await self._logs.ended(run.id, seconds)

    async def pause(self, session_id: str, agent: str | None = None) -> list[Asked]:
        """The questions that can be answered now."""
        pause = await self.chat.approvals.open(agent_session(session_id, self.agent_name(agent)))
        return [each for each in pause if each.is_open]

    async def cancel(
        self, session_id: str, agent: str | None = None, request_id: str | None = None
    ) -> bool:
        """Stop one request, or all with that agent and its open pause. False if there was none."""
        name = self.agent_name(agent)

        def stop(sql: Transaction) -> list[int]:
            unended = api_runs.unended(sql, session_id)
            mine = [j for r, j in unended if r.agent == name and request_id in (None, r.request_id)]
            for job in mine:
                jobs.request_stop(sql, job)
            return mine

        for job in (stopped := await self._database.run(stop)):
            self._services.workers.stop(lane_of(session_id), job)
        if request_id:
            return bool(stopped)
        withdrawn = await self.chat.approvals.close(agent_session(session_id, name), "cancelled")
        return bool(stopped or withdrawn)

    async def message_ids(self, session_id: str) -> set[str]:
        """The `message_id` of each request in the session."""
        return await self._database.run(lambda sql: api_runs.message_ids(sql, session_id))

    def agent_name(self, name: str | None) -> str:
        """The first agent also answers to "default", unless another has that name."""
        known = {agent.name for agent in self.chat.agents()}
        try:
            return self.chat.agent(None if name == "default" and name not in known else name).name
        except UnknownAgent as error:
            raise Refusal(404, f"agent: {error}") from None

    async def _known(self, request_id: str, session_id: str | None) -> list[ApiRun]:
        return await self._database.run(lambda sql: api_runs.find(sql, request_id, session_id))

    def _enqueue(self, sql: Transaction, order: Order, body: str, asked: Submission) -> ApiRun:
        run, user_id, lane = order.run, order.user_id or "", lane_of(order.run.session_id)
        if known := api_runs.find(sql, run.request_id, run.session_id):
            return known[0]
        if jobs.load(sql, api_runs.ACCOUNT, lane, user_id)[0] >= (
            most := self.settings.max_waiting
        ):
            raise Refusal(429, f"{most} requests are already waiting in this session.")
        jobs.add(sql, NewJob(api_runs.ACCOUNT, run.id, lane, REQUEST_KIND, body, user_id))
        api_runs.add(sql, run, user_id, asked.message_id)
        started = RunStartedEvent(thread_id=run.session_id, run_id=run.request_id)
        api_runs.append(sql, run.id, 0, encoded([started]))
        if user_id:
            message = order.message("user", order.prompt, order.files)
            api_threads.begin(sql, run.session_id, message, order.group_id, order.thread_name)
            api_threads.record(sql, run.session_id, message)
        return run


def _decisions(asked: Submission, pause: Sequence[Asked]) -> Sequence[Decision]:
    """Bound here to their questions, so that they can never answer a later pause."""
    if not asked.resume:
        return ()
    try:
        return decisions.checked(pause, asked.resume, asked.user_id or "")
    except (InvalidAnswer, NotAsked, NotTheRequester) as error:
        status = {InvalidAnswer: 400, NotTheRequester: 403, NotAsked: 409}[type(error)]
        raise Refusal(status, f"resume: {error}") from None


def _stored(order: Order) -> str:
    """Only what a worker can read back may be accepted."""
    try:
        Order.model_validate_json(body := order.model_dump_json())
    except ValueError:
        raise Refusal(422, "context: it is nested too deeply.") from None
    return body


def _prompt(asked: Submission) -> str:
    links = [each for each in asked.attachments if isinstance(each, Link)]
    notes = [f"[The attachment {link.name!r} is at {link.url}]" for link in links]
    return valid_unicode("\n\n".join(filter(None, [asked.prompt, *notes])))


def check_id(name: str, value: str) -> None:
    try:
        _ID.validate_python(value)
    except ValidationError:
        raise Refusal(400, f"{name}: must be one line of 1 to 256 characters.") from None
