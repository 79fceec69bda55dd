"""Code that runs around every run, whichever surface started it."""

from collections.abc import Awaitable, Callable, Sequence

from ag_ui.core import BaseEvent

from runtime.agent import Agent
from runtime.messages import Json
from runtime.questions import Question
from runtime.requests import AgentReply, AgentRequest
from runtime.session import Session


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
