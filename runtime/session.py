"""What is remembered of one conversation with an agent."""

from collections.abc import Iterable
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from typing import Any, Protocol
from uuid import uuid4

from runtime.limits import Limits
from runtime.messages import Json, size_of
from runtime.tool_calls import unanswered_calls, without_calls

current_session: ContextVar[Session | None] = ContextVar("current_session", default=None)


@dataclass(slots=True)
class Turn:
    """A user's message and all that the agent did about it, across pauses."""

    number: int
    user_id: str
    messages: list[Json]
    changed: bool = True

    @property
    def size(self) -> int:
        return sum(map(size_of, self.messages))


@dataclass(slots=True)
class Session:
    id: str
    thread_id: str = field(default_factory=lambda: str(uuid4()))
    """The agent's name for the conversation."""
    thread_is_new: bool = True
    """Whether the agent has yet to hear of `thread_id`."""
    turn_count: int = 0
    state: Any = field(default_factory=dict)
    """The agent's shared state."""
    pause: list[Json] = field(default_factory=list)
    """The interrupts that the agent waits on, in its own dialect."""
    data: Json = field(default_factory=dict)
    """For hooks and runners: JSON that is saved with the session."""
    turns: list[Turn] = field(default_factory=list)
    """The latest turns: those that the agent is sent."""
    repeating: int | None = None
    """The number of the turn that is being run again, whose place the next one takes."""
    volatile: dict[str, Any] = field(default_factory=dict)
    """For hooks and runners: emptied when the run ends."""

    @staticmethod
    def current() -> Session | None:
        """The session of the run that is calling."""
        return current_session.get()

    @property
    def messages(self) -> list[Json]:
        return [message for turn in self.turns for message in turn.messages]

    @property
    def pending_calls(self) -> dict[str, Json]:
        return unanswered_calls(self.turns[-1].messages) if self.turns else {}

    def add_turn(self, user_id: str, messages: list[Json]) -> None:
        if self.repeating is None:
            self.turns.append(Turn(self.turn_count, user_id, messages))
            self.turn_count += 1
        else:
            self.turns.append(Turn(self.repeating, user_id, messages))

    def rewrite_last_turn(self, messages: list[Json]) -> None:
        self.turns[-1] = replace(self.turns[-1], messages=messages, changed=True)

    def abandon_thread(self) -> None:
        """Go on under a new thread id, with the transcript less the calls that were waiting."""
        if pending := self.pending_calls:
            self.rewrite_last_turn(without_calls(self.turns[-1].messages, set(pending)))
        self.thread_id, self.thread_is_new, self.pause = str(uuid4()), True, []

    def window(self, sizes: Iterable[int], limits: Limits) -> int:
        """How many turns to load, given their sizes from the latest back."""
        totals = accumulate(islice(sizes, limits.history_turns))
        fitting = sum(total <= limits.history_bytes for total in totals)
        # A paused turn cannot be resumed without its messages.
        return max(fitting, 1) if self.pause else fitting


class SessionStore(Protocol):
    async def load(self, session_id: str, limits: Limits) -> Session:
        """A copy with the turns of its `window`, or a new session."""

    async def save(self, session: Session) -> None:
        """Keep it and its changed turns. Turns that were not loaded stay as they are."""


class MemorySessions:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._turns: dict[str, dict[int, Turn]] = {}

    async def load(self, session_id: str, limits: Limits) -> Session:
        if session_id not in self._sessions:
            return Session(session_id)
        session = deepcopy(self._sessions[session_id])
        latest = list(islice(reversed(self._turns[session_id].values()), limits.history_turns + 1))
        session.turns = latest[: session.window((turn.size for turn in latest), limits)][::-1]
        return session

    async def save(self, session: Session) -> None:
        self._sessions[session.id] = deepcopy(
            replace(session, turns=[], repeating=None, volatile={})
        )
        turns = self._turns.setdefault(session.id, {})
        turns |= {turn.number: replace(turn, changed=False) for turn in session.turns}
