"""What every dialect provides."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from runtime.approvals import Asked
from runtime.masking import mask_secrets
from runtime.messages import Json
from runtime.questions import FormField, Question

Decided = Sequence[tuple[Json, Sequence[Asked]]]
"""Each interrupt of a pause, with its settled questions."""


@dataclass(frozen=True, slots=True)
class Resumption:
    body: Json
    """Fields for the runner's request."""
    carries_message: bool = False
    """Whether the agent also reads a new user message in that request."""


class Dialect(Protocol):
    def questions(self, interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
        """What `interrupt` asks. `calls` are the tool calls without a result, by id."""

    def resumption(self, decided: Decided) -> Resumption | None:
        """None where the agent might misread a decision: it is then not resumed at all."""


def question(
    interrupt_id: str,
    message: object = "",
    *,
    tool_name: str | None = "",
    arguments: Any = None,
    tool_call_id: str | None = "",
    fields: Sequence[FormField] = (),
) -> Question:
    shown = mask_secrets(parsed(arguments))
    if shown and not isinstance(shown, str):
        shown = json.dumps(shown, indent=2, ensure_ascii=False)
    return Question(
        interrupt_id=interrupt_id,
        message=mask_secrets(str(message or "")),
        tool_name=tool_name or "",
        tool_call_id=tool_call_id or "",
        arguments=shown or "",
        fields=tuple(fields),
    )


def parsed(value: Any) -> Any:
    """Servers send the same values as JSON or as a string of JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def part_id(interrupt: Json, index: int, count: int) -> str:
    """The id of one among the questions of an interrupt."""
    return f"{interrupt['id']}#{index + 1}" if count > 1 else str(interrupt["id"])
