"""A workflow's pauses: its own questions, and those of a step's agent, passed on as they are."""

from collections.abc import Mapping

from runtime.approvals import Asked
from runtime.dialects.base import Decided, Resumption
from runtime.messages import Json
from runtime.questions import Question
from runtime.workflows.progress import Waiting

_DECISION = {"status", "values", "decided_by", "decided_at"}


class WorkflowDialect:
    def questions(self, interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
        return [Question.model_validate(interrupt["question"])]

    def resumption(self, decided: Decided) -> Resumption:
        body = {each["id"]: asked.model_dump(include=_DECISION) for each, (asked,) in decided}
        return Resumption(body, carries_message=True)


def interrupts(waiting: Waiting) -> list[Json]:
    return [{"id": asked.id, "question": _question(asked)} for asked in waiting.asked]


def take_decisions(waiting: Waiting, resume: Json) -> None:
    """A decision counts only for the very question that it answered."""
    waiting.asked = [each.model_copy(update=resume.get(each.id)) for each in waiting.asked]


def _question(asked: Asked) -> Json:
    # The agent's own call is not in the workflow's stream.
    return asked.question.model_dump() | {"interrupt_id": asked.id, "tool_call_id": ""}
