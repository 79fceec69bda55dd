"""Put a run's requests, answers, questions and events through its hooks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ag_ui.core import BaseEvent, EventType, RunErrorEvent, RunFinishedEvent, ToolCallStartEvent

from runtime.agent import Agent
from runtime.approvals import Asked
from runtime.errors import Halt, RunFailure
from runtime.events import Ending, events_of, reply_of
from runtime.hooks import PostHook, PreHook
from runtime.requests import AgentReply, AgentRequest
from runtime.session import Session

_TOOL_PROGRESS = (EventType.TOOL_CALL_END, EventType.TOOL_CALL_RESULT)


async def screen_requests(
    hooks: Sequence[PreHook], session: Session, agent: Agent, requests: list[AgentRequest]
) -> list[AgentRequest]:
    for hook in hooks:
        outcome = await hook.on_run(session, agent, requests)
        if isinstance(outcome, AgentReply):
            raise Halt(outcome.text)
        requests = outcome
    return requests


async def screen_answer(
    hooks: Sequence[PreHook], session: Session, agent: Agent, asked: Asked
) -> Asked:
    for hook in hooks if asked.status == "answered" else ():
        values = await hook.on_answer(session, agent, asked.question, dict(asked.values))
        asked = asked.model_copy(update={"values": values})
    return asked


async def screen_question(
    hooks: Sequence[PostHook], session: Session, agent: Agent, asked: Asked
) -> Asked:
    for hook in hooks:
        question = await hook.on_question(session, agent, asked.question)
        asked = asked.model_copy(update={"question": question})
    return asked


@contextmanager
def failing_closed() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise RunFailure.of(error) from None


class Screen:
    """One post-hook, standing in one run's stream."""

    def __init__(
        self, hook: PostHook, session: Session, requests: list[AgentRequest], agent: Agent
    ) -> None:
        self._hook = hook
        self._run = (session, requests, agent)
        self._holds = type(hook).on_run is not PostHook.on_run
        self._held: list[BaseEvent] = []
        self._ending: Ending | None = None

    async def let_through(self, events: Sequence[BaseEvent]) -> list[BaseEvent]:
        passed: list[BaseEvent] = []
        for event in events:
            outcome = await self._hook.on_stream_event(*self._run, event)
            given = [outcome] if isinstance(outcome, BaseEvent) else list(outcome or ())
            if isinstance(event, ToolCallStartEvent) and all(e.type != event.type for e in given):
                # A hook may hide which tool is called, but not that one is.
                given.append(event.model_copy(update={"tool_call_name": "tool"}))
            for each in given:
                if isinstance(each, RunFinishedEvent | RunErrorEvent):
                    self._ending = each
                    continue
                # That the agent acts is known at once: it decides whether a run may be repeated.
                held = self._holds and each.type != EventType.TOOL_CALL_START
                (self._held if held else passed).append(each)
        return passed

    async def finish(
        self, events: Sequence[BaseEvent], ending: Ending
    ) -> tuple[list[BaseEvent], Ending]:
        passed = await self.let_through([*events, ending])
        if type(self._ending) is type(ending):
            names = ["result"] if isinstance(ending, RunFinishedEvent) else ["message", "metadata"]
            ending = ending.model_copy(update={n: getattr(self._ending, n) for n in names})
        if not self._holds:
            return passed, ending
        original = reply_of([*self._held, ending])
        reply = await self._hook.on_run(*self._run, original)
        if reply == original:
            return passed + self._held, ending
        # Reasoning, state, arguments and results may all repeat what the hook took out.
        progress = [
            each.model_copy(update={"content": ""}) if hasattr(each, "content") else each
            for each in self._held
            if each.type in _TOOL_PROGRESS
        ]
        if isinstance(ending, RunFinishedEvent):
            ending = ending.model_copy(update={"result": reply.result})
        return passed + progress + events_of(reply), ending
