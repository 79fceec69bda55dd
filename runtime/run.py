"""One run: settle the session's pause, call the agent, and leave the session fit for the next."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from uuid import uuid4

from ag_ui.core import BaseEvent, RunFinishedEvent

from runtime import pauses
from runtime.approvals import Approvals, Asked
from runtime.dialects.base import Resumption
from runtime.errors import Failure, RunFailure
from runtime.events import Ending, error_event
from runtime.limits import Limits
from runtime.messages import Json, inline_media, user_message, without_media
from runtime.normalizer import Normalizer
from runtime.requests import AgentRequest, AgentRequestAny, ChatRequest
from runtime.runner import RunInput, Runner
from runtime.session import Session
from runtime.transcript import Transcript
from runtime.watchdog import Watchdog


class Run:
    def __init__(
        self,
        runner: Runner,
        session: Session,
        request: ChatRequest,
        approvals: Approvals,
        limits: Limits,
        screen_answer: Callable[[Asked], Awaitable[Asked]],
    ) -> None:
        self.changed = False
        """Whether the session needs saving."""
        self.asked: list[Asked] = []
        """The questions with which the run paused, not yet recorded."""
        self._runner = runner
        self._session = session
        self._request = request
        self._approvals = approvals
        self._limits = limits
        self._screen_answer = screen_answer
        self._failure: RunFailure | None = None
        self._result: object = None
        self._consumed: list[Asked] = []
        self._denied: set[str] = set()

    def ending(self) -> Ending:
        if self._failure:
            return error_event(self._failure)
        return RunFinishedEvent(
            thread_id=self._request.session_id,
            run_id=self._request.request_id,
            result=self._result,
            outcome=pauses.outcome(self.asked) if self.asked else None,
        )

    async def events(self, requests: Sequence[AgentRequest]) -> AsyncGenerator[list[BaseEvent]]:
        """All but the first and last events, in batches. Only a store's failure is raised."""
        session = self._session
        context = [each for each in requests if isinstance(each, AgentRequestAny)]
        calls = await self._plan(user_message(self._request, requests))
        watchdog = Watchdog(self._limits)
        try:
            for number, (message, resume) in enumerate(calls):
                if number and session.pause:
                    # Told of the denial, the agent asked again. The new question goes first.
                    session.abandon_thread()
                self._failure, self.asked = None, []
                transcript = Transcript(session, message)
                stream = Normalizer(transcript, self._limits, self._denied)
                run = RunInput(session, self._request, message, context, resume)
                try:
                    async with aclosing(self._runner.stream(run)) as batches:
                        while not stream.finished:
                            if (batch := await watchdog.next(batches)) is None:
                                raise RunFailure(Failure.CUT_OFF, "the agent's stream ended early")
                            stream.feed(batch)
                            if stream.events:
                                yield stream.take()
                except Exception as error:
                    self._failure = RunFailure.of(error)
                finally:
                    self._conclude(run, stream, transcript, first=not number)
                yield stream.take()
                if self._failure and self._failure.code in (Failure.UNREACHABLE, Failure.TIMEOUT):
                    break
        finally:
            watchdog.stop()
        if self._consumed and not self.changed:
            await self._approvals.give_back(self._consumed)

    async def _plan(self, message: Json | None) -> list[tuple[Json | None, Json | None]]:
        """The calls to make to the agent: the message and the resume of each."""
        session = self._session
        if not message and not (self._request.resume and session.pause):
            wanted = "pause to resume" if self._request.resume else "text or file to send"
            self._failure = RunFailure(Failure.FAILED, f"there is no {wanted}")
            return []
        if message:
            self._make_room_for(message)
        if not session.pause:
            return [(message, None)]
        resumption = await self._consume_pause()
        if not resumption:
            session.abandon_thread()
            self.changed = not message
            return [(message, None)] if message else []
        if message and not resumption.carries_message:
            return [(None, resumption.body), (message, None)]
        return [(message, resumption.body)]

    def _make_room_for(self, message: Json) -> None:
        """A turn that is run again takes the place of its earlier attempt, if that is the last."""
        session = self._session
        repeated = [turn for turn in session.turns if turn.messages[0]["id"] == message["id"]]
        if repeated and repeated[0] is session.turns[-1] and not session.pause:
            session.repeating = session.turns.pop().number
        elif repeated:
            message["id"] = str(uuid4())

    async def _consume_pause(self) -> Resumption | None:
        session = self._session
        self._consumed, answers = await self._approvals.consume(session.id, self._request.requester)
        if not answers and self._runner.keeps_progress:
            return Resumption({}, carries_message=True)
        if not answers:
            # An earlier run took the decisions and died. They are never used twice.
            self._failure = RunFailure(Failure.FAILED, "the pause was already resumed")
            return None
        if time.time() >= pauses.deadline(session):
            if all(asked.granted for asked in answers):
                self._failure = RunFailure(Failure.FAILED, "the agent had stopped waiting")
            return None
        try:
            answers = [await self._screen_answer(each) for each in answers]
        except Exception as error:
            self._failure = RunFailure.of(error)
            return None
        self._denied = {asked.question.tool_call_id for asked in answers if not asked.granted}
        return self._runner.dialect.resumption(pauses.decided(session, answers))

    def _conclude(
        self, run: RunInput, stream: Normalizer, transcript: Transcript, *, first: bool
    ) -> None:
        """However the call ended, a stop included."""
        session = self._session
        code = self._failure.code if self._failure else None
        if code is Failure.UNREACHABLE:
            if not first:
                self._failure = RunFailure(Failure.FAILED, str(self._failure))
            return
        self.changed = True
        try:
            stream.close()
        except RunFailure as failure:
            self._failure = self._failure or failure
        finished = None if self._failure else stream.finished
        paused = bool(finished and stream.interrupts)
        broken_resume = run.resume is not None and not finished
        # What the agent refused would be refused again with every later turn.
        if code is not Failure.REFUSED:
            transcript.commit(self._request.requester, paused=paused or broken_resume)
            session.thread_is_new = False
        session.pause = []
        # A checkpoint may have got further than we read: to a call that will never have a result.
        if broken_resume or (stream.checkpointed and not finished):
            session.abandon_thread()
        if code is Failure.FAILED and run.message:
            self._drop_suspect_files(run.message)
        if paused:
            self._pause(stream.interrupts)
        self._result = finished.get("result") if finished else None

    def _drop_suspect_files(self, message: Json) -> None:
        """A file that the model cannot read would fail every later turn too."""
        session = self._session
        if any(inline_media(message)) and session.turns[-1].messages == [message]:
            session.rewrite_last_turn([without_media(message)])
            session.abandon_thread()

    def _pause(self, interrupts: Sequence[Json]) -> None:
        session = self._session
        try:
            questions = pauses.begin(session, self._runner.dialect, interrupts)
            deadline = pauses.deadline(session)
        except Exception as error:
            self._failure = RunFailure.of(error)
            session.abandon_thread()
        else:
            requester = self._request.requester or session.turns[-1].user_id
            self.asked = self._approvals.draft(session.id, requester, questions, deadline)
