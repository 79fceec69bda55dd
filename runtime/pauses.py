"""From an agent's interrupts to stored questions, and from their decisions back to the agent."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice

from ag_ui.core import Interrupt, RunFinishedInterruptOutcome

from runtime.approvals import Asked
from runtime.dialects.base import Decided, Dialect
from runtime.dialects.schemas import schema_of
from runtime.messages import Json
from runtime.questions import Question
from runtime.session import Session


def begin(session: Session, dialect: Dialect, interrupts: Sequence[Json]) -> list[Question]:
    """Note on the session what the agent waits for, and return the questions to ask."""
    calls = session.pending_calls
    unique = {interrupt["id"]: interrupt for interrupt in interrupts}.values()
    asking = [(interrupt, dialect.questions(interrupt, calls)) for interrupt in unique]
    session.pause = [{"interrupt": each, "questions": len(asked)} for each, asked in asking]
    return [question for _, asked in asking for question in asked]


def decided(session: Session, answers: Sequence[Asked]) -> Decided:
    rest = iter(answers)
    return [(each["interrupt"], list(islice(rest, each["questions"]))) for each in session.pause]


def deadline(session: Session) -> float:
    """When the agent stops waiting."""
    stated = [each["interrupt"].get("expiresAt") for each in session.pause]
    moments = [datetime.fromisoformat(each) for each in stated if each]
    return min((m.replace(tzinfo=m.tzinfo or UTC).timestamp() for m in moments), default=math.inf)


def outcome(pause: Sequence[Asked]) -> RunFinishedInterruptOutcome:
    """The pause in standard AG-UI, with nothing left of the agent's dialect."""
    return RunFinishedInterruptOutcome(interrupts=[_interrupt(asked) for asked in pause])


def _interrupt(asked: Asked) -> Interrupt:
    question = asked.question
    return Interrupt(
        id=question.interrupt_id,
        reason=question.reason,
        message=question.message or None,
        tool_call_id=question.tool_call_id or None,
        response_schema=schema_of(question),
        expires_at=datetime.fromtimestamp(asked.expires_at, UTC).isoformat(),
        metadata={"askedId": asked.id},
    )
