"""Answer one turn: read the agent and write to the chat side by side, from any checkpoint."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from adapters.contract.errors import Permanent
from adapters.downloads import named_file
from adapters.markdown import literal
from gateway import wording
from gateway.approvals.pause import Pause
from gateway.queue.job import Failed
from gateway.queue.workers import MAX_ATTEMPTS
from gateway.reply import busy, delivery
from gateway.reply.answer import Answer
from gateway.reply.delivery import Delivery
from gateway.reply.events import AnswerBuilder
from gateway.reply.line import Line
from gateway.settings import MIB
from gateway.store import conversations
from gateway.store.database import Transaction
from gateway.turns import agent_run
from gateway.turns.agent_run import Ending, unless_stopped
from gateway.turns.requests import Downloads, chat_request, download_all, request_list
from gateway.turns.services import Services
from gateway.turns.turn import Turn
from runtime.errors import Failure
from runtime.files import from_base64
from runtime.tap import current_tap

_CHECKPOINT = "answer"
_FROM_THE_RUN_ON = (agent_run.CHECKPOINT, _CHECKPOINT, delivery.CHECKPOINT)
_NOT_IN_HISTORY = (Failure.UNREACHABLE, Failure.REFUSED)


class _Completed(BaseModel):
    """The agent's part is over. From here on, the answer is delivered from the store."""

    text: str
    file_ids: list[str]
    ending: Ending


class Answering:
    def __init__(self, services: Services, line: Line, turn: Turn) -> None:
        self._services = services
        self._line = line
        self._job = line.job
        self._turn = turn
        self._request = chat_request(line.account, turn)
        self._answer = Answer(awaited_since=line.job.row.received_at)
        self._delivery = Delivery(line, self._answer)
        self._pause = Pause(services, line, turn)
        self._delivered = asyncio.Event()
        self._undeliverable: Permanent | None = None

    async def answer(self) -> None:
        completed = await self._recover()
        sign = busy.BusySign(self._line, self._answer, self._delivery)
        is_fresh = self._job.row.state != "running" and bool(self._turn.messages)
        try:
            async with asyncio.TaskGroup() as tasks:
                if not completed:
                    for work in (self._deliver(), sign.show(), sign.hold_the_line()):
                        tasks.create_task(work)
                ending = (completed or await self._run()).ending
                paused = ending.outcome == "paused"
                if paused:
                    await self._pause.join(self._answer)
                self._answer.finish()
                if completed:
                    tasks.create_task(self._deliver())
                plain = is_fresh and ending.outcome == "answered"
                tasks.create_task(sign.clear(self._delivered, plain=plain, awaiting_answer=paused))
                if paused:
                    await self._delivered.wait()
                    await self._pause.present()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        if self._undeliverable:
            # The refusal may have been of this text alone.
            await _say_sorry(self._line)
            raise Failed(f"undeliverable: {self._undeliverable}")
        if ending.outcome == "failed" and ending.failure != Failure.HALTED:
            raise Failed(f"{ending.message} ({ending.failure})", redo=_FROM_THE_RUN_ON)

    async def _deliver(self) -> None:
        try:
            await self._delivery.deliver()
        except Permanent as error:
            self._undeliverable = error
        self._delivered.set()

    async def _recover(self) -> _Completed | None:
        """Go on from what an earlier attempt left. None means that the agent is to run."""
        runs, job = self._services.runs, self._job
        if completed := job.saved(_CHECKPOINT, _Completed):
            self._answer.append(completed.text)
            for file_id in completed.file_ids:
                self._answer.files += filter(None, [await self._services.files.get(file_id)])
            return completed
        if not runs.was_cut_short(job):
            return None
        if not job.stopped.is_set() and await runs.may_repeat(job, self._request):
            await self._delivery.start_over()
            return None
        await self._delivery.abandon()
        ending = Ending(outcome="stopped" if job.stopped.is_set() else "interrupted")
        runs.count(job, ending)
        return await self._complete(ending, has_content=False)

    async def _run(self) -> _Completed:
        services, turn, answer = self._services, self._turn, self._answer
        settings = services.settings
        downloads = Downloads()
        if any(message.attachments for message in turn.messages):
            fetching = download_all(self._job, self._line.account, turn, services.files, settings)
            downloads = await unless_stopped(self._job, fetching) or downloads
        for note in (*turn.decisions, *(wording.file_not_read(*each) for each in downloads.unread)):
            answer.add_section(note)
        max_file_bytes = int(settings.max_turn_attachments_mib * MIB)
        builder = AnswerBuilder(answer, settings.tool_progress, max_file_bytes)
        requests = await request_list(turn, downloads, services.files)
        current_tap.set(answer.tap)
        ending = await services.runs.run(self._job, self._request, requests, builder)
        if ending.outcome == "paused":
            builder.close("done", "Asked before running ")
        else:
            builder.close("done" if ending.outcome == "answered" else "failed")
        await self._keep_files(builder)
        return await self._complete(ending, has_content=builder.has_content)

    async def _keep_files(self, builder: AnswerBuilder) -> None:
        answer, files = self._answer, self._services.files
        for name in builder.oversized_files:
            answer.add_section(wording.file_not_sent(name, "it is too large"))
        for value in builder.encoded_files:
            try:
                data = await asyncio.to_thread(from_base64, value["data"])
            except ValueError:
                answer.add_section(wording.file_not_sent(value["name"], "it is not valid base64"))
            else:
                file = named_file(value["name"], value["mimeType"], data)
                answer.files.append(replace(file, id=await files.put(self._turn.session_id, file)))

    async def _complete(self, ending: Ending, *, has_content: bool) -> _Completed:
        answer, turn = self._answer, self._turn
        if not turn.messages and ending.outcome not in ("answered", "paused"):
            # Decisions that never reached the agent must not ride along with some later question.
            await self._services.chat.approvals.consume(turn.session_id, turn.requester.id)
        notice = self._notice(ending, has_content=has_content)
        # The notice joins the answer only once it is stored, or a crash could show it wrongly.
        if notice:
            answer.begin_section()
        completed = _Completed(
            text=answer.text + notice, file_ids=[file.id for file in answer.files], ending=ending
        )
        changes = [] if ending.outcome in ("answered", "stopped") else [partial(self._note, ending)]
        await self._job.save_answer(_CHECKPOINT, completed, *changes)
        answer.append(notice)
        return completed

    def _notice(self, ending: Ending, *, has_content: bool) -> str:
        reference, asked = self._job.reference, bool(self._turn.messages)
        match ending.outcome:
            case "failed" if ending.failure == Failure.HALTED:
                return literal(ending.message)
            case "failed":
                return wording.failure(ending.failure, reference, cut_off=has_content)
            case "stopped":
                return wording.STOPPED
            case "interrupted" if asked:
                return wording.interrupted(self._line.account.platform, reference)
            case "interrupted":
                return wording.RESUME_INTERRUPTED
            case "answered" if asked and not has_content:
                return wording.NO_ANSWER
        return ""

    def _note(self, ending: Ending, sql: Transaction) -> None:
        row, turn = self._job.row, self._turn
        if state := conversations.get(sql, row.lane):
            if ending.outcome == "paused":
                state.paused_session = turn.session_id
            else:
                state.to_retry = turn.messages
            if ending.outcome == "interrupted" or ending.failure in _NOT_IN_HISTORY:
                state.unheard = turn.context
            conversations.put(sql, row.account, row.lane, state)


async def apologise(line: Line) -> None:
    """End a turn whose attempts are used up: close what it left open, and say so."""
    with suppress(Permanent):
        await Delivery(line, Answer()).abandon()
    await _say_sorry(line)
    await busy.clear_status(line)
    raise Failed(f"gave up after {MAX_ATTEMPTS} attempts", redo=(*_FROM_THE_RUN_ON, "apology"))


async def _say_sorry(line: Line) -> None:
    with suppress(Permanent):
        await delivery.say(
            line, wording.failure(None, line.job.reference, cut_off=False), "apology"
        )
