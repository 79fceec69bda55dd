"""One run of a workflow: from wherever it had got to, up to its end or its next pause."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from ag_ui.core import BaseEvent, EventType, RunErrorEvent, TextMessageContentEvent

from runtime.approvals import Approvals, Asked
from runtime.errors import Failure, RunFailure
from runtime.events import failure_of, file_event, reply_of
from runtime.messages import Json
from runtime.questions import FormField, Option, Question
from runtime.runner import RunInput
from runtime.session import Session
from runtime.workflows.calling import StepCall
from runtime.workflows.context import filled, requests_for
from runtime.workflows.dialect import interrupts
from runtime.workflows.display import Display
from runtime.workflows.progress import Current, Progress, Reason, Result, Waiting
from runtime.workflows.settings import Step
from runtime.workflows.templates import placeholders
from runtime.workflows.workflow import Workflow

log = logging.getLogger(__name__)

_DEFINING = {"name", "agent", "prompt", "ask", "choices"}
_AGAIN = "Run it again"


class _Paused(Exception):
    pass


class _Denied(Exception):
    pass


class Execution:
    def __init__(
        self, workflow: Workflow, run: RunInput, progress: Progress, key: str, display: Display
    ) -> None:
        self._workflow = workflow
        self._run = run
        self._progress = progress
        self._key = key
        self._display = display

    async def run(self) -> Json:
        """Returns the last event. Raises `RunFailure` when a step aborts the workflow."""
        progress, display = self._progress, self._display
        for step in self._workflow.steps:
            if result := progress.results.get(step.name):
                # The answer that was to show it died with the gateway.
                if result.request_id == self._run.request.request_id:
                    self._show(step, result)
                continue
            try:
                await self._complete(step)
            except _Paused:
                display.end_step("waiting")
                assert progress.current.waiting
                outcome = {"type": "interrupt", "interrupts": interrupts(progress.current.waiting)}
                return {"type": "RUN_FINISHED", "outcome": outcome}
            except _Denied:
                display.text(f"The workflow stopped at “{step.label}”, which was not approved.")
                break
            except RunFailure as failure:
                progress.current.failures = 0
                display.end_step("failed")
                display.text(f"The workflow stopped at “{step.label}”.")
                where = f"step {step.name}: " if failure.code is not Failure.HALTED else ""
                # To the runtime, these two would mean that nothing has happened.
                untrue = failure.code in (Failure.UNREACHABLE, Failure.REFUSED)
                code = Failure.FAILED if untrue else failure.code
                raise RunFailure(code, f"{where}{failure}", failure.said) from None
        if not display.has_shown:
            display.text("The workflow has finished.")
        return {"type": "RUN_FINISHED"}

    async def _complete(self, step: Step) -> None:
        progress, definition = self._progress, step.model_dump_json(include=_DEFINING)
        if progress.current.step != definition:
            progress.current = Current(step=definition, started=progress.current.started)
        # Words that a retry or a skip could take back are shown only once they are final.
        live = self._workflow.shows(step) and step.on_error == "abort"
        try:
            if not await self._is_approved(step):
                raise _Denied
            if step.ask:
                answer = await self._answer("input", step, step.ask, step.choices)
                result = Result(status="done", output=answer)
            else:
                result = await self._attempts(step, live)
        except _Denied:
            if step.on_denial == "abort":
                raise
            result = Result(status="skipped")
        result.request_id = self._run.request.request_id
        progress.results[step.name], progress.current = result, Current()
        await self._save()
        self._show(step, result, streamed=live)
        self._display.end_step(result.status)

    def _show(self, step: Step, result: Result, *, streamed: bool = False) -> None:
        if result.status == "skipped":
            self._display.text(f"“{step.label}” was skipped.")
        elif self._workflow.shows(step):
            self._display.text("" if streamed else result.output)
            for file in result.files:
                self._display.file(file)

    async def _is_approved(self, step: Step) -> bool:
        current = self._progress.current
        if step.approval and not current.approved:
            current.approved = (await self._ask("approval", step, step.approval)).granted
        return current.approved or not step.approval

    async def _answer(
        self, reason: Reason, step: Step, question: str, choices: Sequence[str]
    ) -> str:
        field = FormField(
            name="answer",
            label=step.label,
            kind="choice" if choices else "text",
            options=tuple(Option(label=each, value=each) for each in choices),
            required=True,
        )
        if not (asked := await self._ask(reason, step, question, field)).granted:
            raise _Denied
        return str(asked.values[field.name])

    async def _ask(self, reason: Reason, step: Step, template: str, *fields: FormField) -> Asked:
        """The decision, if it has come. Otherwise the workflow pauses for it."""
        current, quotes = self._progress.current, bool(placeholders(template))
        if not (waiting := current.waiting) or waiting.reason != reason:
            message = ("" if fields else f"Go on with “{step.label}”?") if quotes else template
            question = Question(interrupt_id=reason, message=message, fields=fields)
            asked = Approvals().draft(self._run.session.id, "", [question], math.inf)
            waiting = current.waiting = Waiting(reason=reason, asked=asked)
        await self._save()
        if not waiting.is_decided:
            # Agents' words go in the answer, which hooks screen and no prompt's limit cuts.
            self._display.text(filled(template, self._progress, self._run) if quotes else "")
            raise _Paused
        current.waiting = None
        return waiting.asked[0]

    async def _attempts(self, step: Step, live: bool) -> Result:
        current = self._progress.current
        if current.started and not await self._may_repeat(step):
            return Result(status="skipped")
        self._display.start_step(step.label)
        patience = time.monotonic() + self._workflow.patience_seconds
        while True:
            try:
                return await self._call(step, live)
            except RunFailure as failure:
                if failure.code is Failure.UNREACHABLE and time.monotonic() < patience:
                    await asyncio.sleep(1)
                    continue
                log.warning("Workflow %s, step %s: %s", self._workflow.name, step.name, failure)
                current.failures += 1
                if step.on_error == "skip":
                    return Result(status="skipped")
                again = step.on_error == "retry" and current.failures < step.attempts
                if not again or failure.code is Failure.HALTED:
                    raise
                await asyncio.sleep(min(2 ** (current.failures - 1), 30))

    async def _may_repeat(self, step: Step) -> bool:
        """A step that was cut short runs again unasked only if that cannot repeat an action."""
        workflow, current = self._workflow, self._progress.current
        agent = workflow.agents[str(step.agent)]
        if agent.runner.keeps_progress:
            return True
        current.session = None  # Decisions that it was given are never used twice.
        if not current.waiting and workflow.rerun != "never":
            known = agent.runner.reports_tool_calls
            harmless = known and not await workflow.journal.uses_tools(agent.name)
            if harmless or workflow.rerun == "always":
                return True
        question = f"The step “{step.label}” was cut short, and may already have acted."
        return await self._answer("repeat", step, question, (_AGAIN, "Skip it")) == _AGAIN

    async def _call(self, step: Step, live: bool) -> Result:
        workflow, run, current = self._workflow, self._run, self._progress.current
        agent, waiting = workflow.agents[str(step.agent)], current.waiting
        if waiting and not waiting.is_decided:
            raise _Paused
        session = current.session or Session(run.session.id)
        call = StepCall(agent, session, run.session.volatile, workflow.limits)
        request = run.request.model_copy(
            update={
                "agent": agent.name,
                "request_id": f"{self._progress.id} {step.name}",
                "resume": bool(waiting),
            }
        )
        if waiting:
            await call.decide(waiting.asked)
        current.started = True
        await self._save()
        requests = [] if waiting else requests_for(step, self._progress, run)
        try:
            events = await self._read(step, call.events(request, requests), live)
        finally:
            current.session = call.session if agent.runner.keeps_progress else current.session
        ending, current.started = events[-1], False
        if isinstance(ending, RunErrorEvent):
            # An agent that was not reached still waits where it did.
            if ending.code != Failure.UNREACHABLE:
                current.waiting = None
                current.session = current.session if agent.runner.keeps_progress else None
            raise failure_of(ending)
        if asked := await call.asked():
            current.session, current.waiting = call.session, Waiting(reason="agent", asked=asked)
            await self._save()
            raise _Paused
        reply = reply_of(events)
        files = [file_event(f.name, f.mime_type, f.file_data).value for f in reply.files]
        shown = files if workflow.shows(step) else []
        return Result(status="done", output=reply.as_text(), files=shown)

    async def _read(
        self, step: Step, stream: AsyncGenerator[BaseEvent], live: bool
    ) -> list[BaseEvent]:
        events = []
        async with aclosing(stream):
            async for event in stream:
                events.append(event)
                if event.type is EventType.TOOL_CALL_START:
                    await self._workflow.journal.note_tool_use(str(step.agent))
                elif live and isinstance(event, TextMessageContentEvent):
                    text = "" if event.subagent_run_id else event.delta
                    self._display.text(text, f"{step.name} {event.message_id}")
        return events

    async def _save(self) -> None:
        await self._workflow.journal.write(self._key, self._progress.model_dump(mode="json"))
