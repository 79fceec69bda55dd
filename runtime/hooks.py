"""Code that runs around every run, whichever surface started it."""

from collections.abc import Awaitable, Callable, Sequence

from ag_ui.core import BaseEvent, EventType, RunErrorEvent, RunFinishedEvent, ToolCallStartEvent

from runtime.agent import Agent
from runtime.errors import Halt
from runtime.events import Ending, events_of, reply_of
from runtime.messages import Json
from runtime.questions import Question
from runtime.requests import AgentReply, AgentRequest
from runtime.session import Session

_TOOL_PROGRESS = (EventType.TOOL_CALL_END, EventType.TOOL_CALL_RESULT)


class PreHook:
    async def on_run(
        self, session: Session, agent: Agent, requests: list[AgentRequest]
    ) -> list[AgentRequest] | AgentReply:
        """Return the requests to run, or a reply to halt with. A bare resume has no requests."""
        return requests

    async def on_answer(
        self, session: Session, agent: Agent, question: Question, values: Json
    ) -> Json:
        """Return a form's values as the agent is to get them. After `Halt`, it is not resumed."""
        return values


class PostHook:
    """Override any of the methods. Raise `Halt` in them to end the run."""

    async def on_run(
        self, session: Session, requests: list[AgentRequest], agent: Agent, reply: AgentReply
    ) -> AgentReply:
        """Return the reply to show. Overriding this holds the stream back until the run ends."""
        return reply

    async def on_stream_event(
        self, session: Session, requests: list[AgentRequest], agent: Agent, event: BaseEvent
    ) -> BaseEvent | Sequence[BaseEvent] | None:
        """Return what to pass on in place of `event`.

        The terminal event comes last, as the moment to release what was kept back. It is passed
        on whatever this returns, and only its `result`, or an error's words, can be changed.
        """
        return event

    async def on_question(self, session: Session, agent: Agent, question: Question) -> Question:
        """Return the approval or form to show, when the agent pauses."""
        return question

    async def on_save(self, session: Session, agent: Agent) -> None:
        """Change what is kept, such as the turns that are `changed`. Called after a stop too."""


def offered_tools() -> list[Callable[..., Awaitable[str]]]:
    """The functions that this run's agent is given as tools. A pre-hook may add to the list."""
    session = Session.current()
    tools: list[Callable[..., Awaitable[str]]] = []
    return session.volatile.setdefault("tools", tools) if session else tools


async def run_pre_hooks(
    hooks: Sequence[PreHook], session: Session, agent: Agent, requests: list[AgentRequest]
) -> list[AgentRequest]:
    for hook in hooks:
        outcome = await hook.on_run(session, agent, requests)
        if isinstance(outcome, AgentReply):
            raise Halt(outcome.text)
        requests = outcome
    return requests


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
