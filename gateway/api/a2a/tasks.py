"""A task is a request's run, then one more for each answer to its questions. All are stored."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from a2a import types
from a2a.utils.errors import TaskNotFoundError
from ag_ui import core as ag

from gateway.api.a2a import artifacts
from gateway.api.a2a.data import data_part
from gateway.api.errors import Refusal
from gateway.api.mcp_a2a import described, questions_of, step_of, warnings_in, worded
from gateway.api.turns import Turns
from gateway.store.api_runs import ApiRun
from runtime.approvals import Asked
from runtime.errors import Failure
from runtime.events import reply_of

State = types.TaskState
Update = types.TaskStatusUpdateEvent | types.TaskArtifactUpdateEvent


@dataclass(slots=True)
class StoredTask:
    turns: Turns
    address: str
    """The gateway's, for links to files."""
    runs: list[ApiRun]

    @classmethod
    async def load(cls, turns: Turns, address: str, task_id: str) -> StoredTask:
        if not (first := await _find(turns, task_id, None)):
            raise TaskNotFoundError
        task = cls(turns, address, [first])
        while run := await _find(turns, task.next_request_id, first.session_id):
            task.runs.append(run)
        return task

    @property
    def id(self) -> str:
        return self.runs[0].request_id

    @property
    def last(self) -> ApiRun:
        return self.runs[-1]

    @property
    def next_request_id(self) -> str:
        """Of two answers that race, the queue takes one."""
        return f"{self.id}/{len(self.runs)}"

    async def snapshot(self) -> types.Task:
        """A run that has not ended is left unread, so that it can start over after a crash."""
        if not await self.turns.ended(self.last, 0):
            return await self.opening()
        task, events = await self.opening(), await self.turns.read(self.last)
        task.artifacts.extend(artifacts.whole(self.last, reply_of(events), self.address))
        task.status.CopyFrom(await self._ending(events))
        return task

    async def opening(self) -> types.Task:
        """As it was when the last run began."""
        status = types.TaskStatus(state=State.TASK_STATE_WORKING)
        task = types.Task(id=self.id, context_id=self.last.session_id, status=status)
        for run in self.runs[:-1]:
            reply = reply_of(await self.turns.read(run))
            task.artifacts.extend(artifacts.whole(run, reply, self.address))
        return task

    async def updates(self) -> AsyncGenerator[Update]:
        """All that follows the `opening`, as it happens."""
        run, events, writing = self.last, [], ""
        async with aclosing(self.turns.events(run, gist=True)) as stream:
            async for event in stream:
                events.append(event)
                if isinstance(event, ag.TextMessageContentEvent) and not event.subagent_run_id:
                    gap = "\n\n" if writing not in ("", event.message_id) else ""
                    piece = artifacts.text(run, gap + event.delta)
                    yield self._piece(piece, append=bool(writing))
                    writing = event.message_id
                elif step := step_of(event):
                    yield self._update(self._status(State.TASK_STATE_WORKING, len(events), step))
        if writing:
            yield self._piece(artifacts.text(run, ""), append=True, last_chunk=True)
        for artifact in artifacts.beside_text(run, reply_of(events), self.address):
            yield self._piece(artifact, last_chunk=True)
        yield self._update(await self._ending(events))

    async def _ending(self, events: Sequence[ag.BaseEvent]) -> types.TaskStatus:
        state, notes = State.TASK_STATE_COMPLETED, warnings_in(events)
        match events[-1]:
            case ag.RunErrorEvent(code=code, message=message):
                halted = code == Failure.HALTED
                state = State.TASK_STATE_REJECTED if halted else State.TASK_STATE_FAILED
                notes.append(message)
            case ag.RunFinishedEvent(outcome=ag.RunFinishedCancelledOutcome()):
                state = State.TASK_STATE_CANCELED
            case ag.RunFinishedEvent(outcome=ag.RunFinishedInterruptOutcome()):
                pause = await questions_of(self.turns, events[-1])
                if pause and all(each.is_open for each in pause):
                    return self._asking(pause, len(events))
                state = State.TASK_STATE_CANCELED
                notes.append("The question has expired, was withdrawn, or was settled elsewhere.")
        return self._status(state, len(events), "\n".join(notes))

    def _asking(self, pause: Sequence[Asked], number: int) -> types.TaskStatus:
        fields = pause[0].question.fields
        if len(pause) > 1 or len(fields) > 1:
            how = 'Reply with a data part: {"answers": {"<question id>": <answer>}}.'
        else:
            how = f"Reply with: {fields[0].label}" if fields else 'Reply "approve" or "deny".'
        text = "\n\n".join([*(worded(each.question) for each in pause), how])
        status = self._status(State.TASK_STATE_INPUT_REQUIRED, number, text)
        status.message.parts.append(data_part({"questions": list(map(described, pause))}))
        return status

    def _status(self, state: types.TaskState, number: int, text: str) -> types.TaskStatus:
        message = types.Message(
            message_id=f"{self.last.id}-{number}",
            task_id=self.id,
            context_id=self.last.session_id,
            role=types.Role.ROLE_AGENT,
            parts=[types.Part(text=text)],
        )
        return types.TaskStatus(state=state, message=message if text else None)

    def _update(self, status: types.TaskStatus) -> Update:
        return types.TaskStatusUpdateEvent(
            task_id=self.id, context_id=self.last.session_id, status=status
        )

    def _piece(
        self, artifact: types.Artifact, *, append: bool = False, last_chunk: bool = False
    ) -> Update:
        return types.TaskArtifactUpdateEvent(
            task_id=self.id,
            context_id=self.last.session_id,
            artifact=artifact,
            append=append,
            last_chunk=last_chunk,
        )


async def _find(turns: Turns, request_id: str, session_id: str | None) -> ApiRun | None:
    try:
        return await turns.find(request_id, session_id)
    except Refusal:
        return None
