"""Each agent as a tool: submit the call as a turn, and put the agent's questions to the user."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import anyio
import mcp_types as types
from ag_ui import core as ag
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from gateway.api.errors import REFUSALS, Refusal, explain
from gateway.api.mcp import elicitation, results
from gateway.api.mcp.arguments import Arguments, input_schema
from gateway.api.mcp.results import Ended
from gateway.api.mcp_a2a import decisions_from, purpose, questions_of, step_of
from gateway.api.turns import Turns
from gateway.store.api_runs import ApiRun
from runtime.approvals import Asked
from runtime.wire.decisions import Decider
from runtime.wire.submission import Submission

if TYPE_CHECKING:
    from gateway.node import Gateway

Context = ServerRequestContext[Any]
Result = types.CallToolResult | types.InputRequiredResult
_MOST_MISTAKES = 3
_PROGRESS_SECONDS = 1


class Tools:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._turns = Turns.of(gateway)

    async def list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        schema = input_schema(with_answers=not _can_elicit(context))
        return types.ListToolsResult(
            tools=[
                types.Tool(name=agent.name, description=purpose(agent), input_schema=schema)
                for agent in self._turns.chat.agents()
            ]
        )

    async def call(self, context: Context, params: types.CallToolRequestParams) -> Result:
        try:
            self._turns.agent_name(params.name)
        except Refusal as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        try:
            return await _Call(self._gateway, context, params).result()
        except REFUSALS as error:
            return results.refusal(explain(error)[1])

    async def list_files(self, context: Context, _: object) -> types.ListResourcesResult:
        """A file is known only by the link in a result."""
        return types.ListResourcesResult(resources=[])

    async def read_file(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            session_id, request_id, number = results.place_of(params.uri)
            file = await self._turns.file(await self._turns.find(request_id, session_id), number)
        except Refusal:
            raise MCPError(types.INVALID_PARAMS, "There is no such file.") from None
        return types.ReadResourceResult(contents=[results.contents(params.uri, file)])


class _State(BaseModel):
    """What the client carries between the rounds of a call, so that any node can go on with it."""

    session_id: str
    requests: list[str] = []
    mistakes: int = 0


class _Call:
    def __init__(
        self, gateway: Gateway, context: Context, params: types.CallToolRequestParams
    ) -> None:
        self._workers = gateway.workers
        self._turns = Turns.of(gateway)
        self._context = context
        self._responses: Mapping[str, object] = params.input_responses or {}
        self._given = given = Arguments.model_validate(params.arguments or {})
        self._state = _State(session_id=given.session_id or uuid4().hex)
        if params.request_state:
            self._state = _State.model_validate_json(params.request_state)
        self._submission = Submission(
            session_id=self._state.session_id,
            agent=params.name,
            user_id=given.user_id or None,
            request_id=given.request_id or None,
            surface="mcp",
        )
        self._runs: list[Ended] = []
        self._steps = 0

    async def result(self) -> Result:
        state, complaint = self._state, ""
        for request_id in state.requests:
            run = await self._turns.find(request_id, state.session_id)
            self._runs.append(Ended(run, await self._turns.read(run)))
        if not self._runs:
            await self._begin()
        elif self._responses:
            complaint = await self._answer(self._responses)
        while (pause := await self._questions()) and _can_elicit(self._context):
            forms = {each.id: elicitation.form_for(each.question, complaint) for each in pause}
            if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                state.requests = [each.run.request_id for each in self._runs]
                return types.InputRequiredResult(
                    input_requests={**forms}, request_state=state.model_dump_json()
                )
            complaint = await self._answer(await self._elicit(forms, pause[0].expires_at))
        return await asyncio.to_thread(results.result_of, self._runs, pause)

    async def _begin(self) -> None:
        given = self._given
        if not given.answers:
            files = await asyncio.to_thread(given.attachments)
            await self._run(replace(self._submission, prompt=given.prompt, attachments=files))
        elif _can_elicit(self._context):
            raise Refusal(400, "answers: this client's user answers for themselves, when asked.")
        elif given.prompt or given.files:
            raise Refusal(400, "answers: send them alone, with no prompt and no files.")
        else:
            await self._resume(partial(decisions_from, given.answers), min(given.answers))

    async def _answer(self, responses: Mapping[str, object]) -> str:
        """Returns what was wrong with the answers, if the user may try again."""
        try:
            await self._resume(partial(elicitation.decisions_in, responses), min(responses))
        except Refusal as error:
            self._state.mistakes += 1
            if error.status != 400 or self._state.mistakes >= _MOST_MISTAKES:
                raise
            return str(error).removeprefix("resume: ")
        self._state.mistakes = 0
        return ""

    async def _resume(self, decider: Decider, asked_id: str) -> None:
        first = self._submission.request_id
        request_id = first and f"{first}/{asked_id}"
        await self._run(replace(self._submission, resume=decider, request_id=request_id))

    async def _questions(self) -> Sequence[Asked]:
        pause = await questions_of(self._turns, self._runs[-1].events[-1])
        if not all(each.is_open for each in pause):
            raise Refusal(409, "The agent's question has expired or is already settled.")
        return pause

    async def _elicit(
        self, forms: Mapping[str, types.ElicitRequest], expires_at: float
    ) -> dict[str, object]:
        """Within the call, as clients before 2026-07-28 expect. A failure to ask is no answer."""
        responses: dict[str, object] = dict.fromkeys(forms, types.ElicitResult(action="cancel"))
        with suppress(MCPError, TimeoutError):
            async with asyncio.timeout(expires_at - time.time()):
                for asked_id, form in forms.items():
                    assert isinstance(form.params, types.ElicitRequestFormParams)
                    responses[asked_id] = await self._context.session.elicit_form(
                        form.params.message, form.params.requested_schema, self._context.request_id
                    )
        return responses

    async def _run(self, submission: Submission) -> None:
        run = await self._turns.submit(submission)
        try:
            self._runs.append(Ended(run, await self._follow(run)))
        except asyncio.CancelledError:
            # A caller with a request id can come back for the result, and a deploy is no stop.
            if not (submission.request_id or self._workers.draining):
                with anyio.CancelScope(shield=True), suppress(*REFUSALS):
                    await self._turns.cancel(run.session_id, run.agent, run.request_id)
            raise

    async def _follow(self, run: ApiRun) -> list[ag.BaseEvent]:
        if (self._context.meta or {}).get("progress_token") is None:
            await self._turns.ended(run, self._turns.settings.max_run_seconds)
        events, due = [], 0.0
        async with aclosing(self._turns.events(run, gist=True)) as stream:
            async for event in stream:
                events.append(event)
                step = step_of(event)
                if isinstance(event, ag.TextMessageContentEvent) and time.monotonic() >= due:
                    step, due = "Writing", time.monotonic() + _PROGRESS_SECONDS
                if step:
                    self._steps += 1
                    await self._context.session.report_progress(self._steps, message=step)
        return events


def _can_elicit(context: Context) -> bool:
    offered = context.session.client_capabilities
    modes = offered.elicitation if offered else None
    # A client that names no mode has forms.
    return modes is not None and (modes.form is not None or modes.url is None)
