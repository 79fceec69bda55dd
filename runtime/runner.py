"""What the runtime needs from anything that runs an agent."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

from runtime.dialects.agui import AguiDialect
from runtime.dialects.base import Dialect
from runtime.messages import Json
from runtime.requests import AgentRequestAny, ChatRequest
from runtime.session import Session


@dataclass(frozen=True, slots=True)
class RunInput:
    session: Session
    """As it was before this run. The runtime adds to its transcript afterwards."""
    request: ChatRequest
    message: Json | None
    """The new AG-UI user message."""
    context: Sequence[AgentRequestAny]
    resume: Json | None
    """The body of the dialect's `Resumption`."""


class Runner(ABC):
    reports_tool_calls = True
    """Whether every action of the agent shows as a TOOL_CALL_START."""
    keeps_progress = False
    """Whether it records what it has done, so that a request run again repeats nothing."""
    dialect: Dialect = AguiDialect()

    @abstractmethod
    def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        """AG-UI events as they are on the wire, in batches: all that are ready at once.

        An empty batch is a sign of life. The runtime closes the generator when the run ends, is
        stopped or passes a limit. Raise `RunFailure` to name a failure.
        """

    async def check(self) -> None:  # noqa: B027
        """Raise `RunFailure` unless the agent can be reached and lets us in. Starts no run."""
