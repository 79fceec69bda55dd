"""A client's answers to a pause. Whatever is unclear, stale or incomplete approves nothing."""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import BaseModel, JsonValue

from runtime.answers import check_values, read_value
from runtime.approvals import Approvals, Asked
from runtime.errors import InvalidAnswer

NOT_ASKED = "not_asked"
"""The code of the RUN_ERROR for a resume whose pause ended while it waited its turn."""


class NotAsked(ValueError):
    """The question is not open: it was answered or withdrawn, has expired, or never was."""


class NotTheRequester(ValueError):
    pass


class Decision(BaseModel, frozen=True):
    id: str
    """An `Asked.id`, which is the id of the interrupt that API clients see."""
    status: Literal["approved", "denied", "cancelled"]
    values: dict[str, JsonValue] = {}
    """Of a form that is approved."""


type Decider = Callable[[Sequence[Asked]], Sequence[Decision]]
"""Reads a client's answer, given the open questions. May raise `InvalidAnswer` or `NotAsked`."""


def question_named(pause: Sequence[Asked], asked_id: str) -> Asked:
    for asked in pause:
        if asked.id == asked_id:
            return asked
    raise NotAsked(f"The interrupt {asked_id[:40]!r} is not open.")


def decision_from(asked: Asked, payload: JsonValue) -> Decision:
    """What a JSON answer says: `true`, `{"approved": false}`, or a form's values."""
    if fields := asked.question.fields:
        if isinstance(payload, str) and len(fields) == 1:
            payload = {fields[0].name: read_value(fields[0], payload)}
        if not isinstance(payload, dict):
            names = ", ".join(field.name for field in fields)
            raise InvalidAnswer(f"The payload must be an object with the form's fields: {names}.")
        return Decision(id=asked.id, status="approved", values=payload)
    match payload:
        case False | {"approved": False}:
            return Decision(id=asked.id, status="denied")
        case {"editedArgs": edited} | {"edited_args": edited} if edited is not None:
            raise InvalidAnswer("Arguments cannot be edited. Approve or deny the call as it is.")
        case True | {"approved": True}:
            return Decision(id=asked.id, status="approved")
    raise InvalidAnswer('The payload must be {"approved": true} or {"approved": false}.')


def checked(pause: Sequence[Asked], decider: Decider, by: str) -> list[Decision]:
    """One valid decision for each question of the pause."""
    if not pause:
        raise NotAsked("Nothing is waiting for an answer in this session.")
    decisions = list(decider(pause))
    for decision in decisions:
        asked = question_named(pause, decision.id)
        if decision.status != "approved":
            continue
        if not asked.is_open:
            raise NotAsked(f"The interrupt {asked.id!r} has expired or is already settled.")
        if by and asked.requester and by != asked.requester:
            raise NotTheRequester("Only the user who made the request may approve this.")
        check_values(asked.question.fields, decision.values)
    if sorted(each.id for each in decisions) != sorted(asked.id for asked in pause):
        raise InvalidAnswer(f"Answer each of the {len(pause)} open interrupts once.")
    return decisions


async def settle(
    approvals: Approvals, session_id: str, decisions: Sequence[Decision], by: str, key: str
) -> bool:
    """Store `checked` decisions. False if the pause is over. The same `key` may try again."""
    pause = {asked.id: asked for asked in await approvals.open(session_id)}
    if pause.keys() != {decision.id for decision in decisions}:
        return False
    # What is left pending is cancelled by the run.
    for decision in decisions:
        if decision.status == "denied":
            await approvals.decide(decision.id, "denied", by=by, key=key)
        elif decision.status == "approved" and not await approvals.decide(
            decision.id,
            "answered" if pause[decision.id].question.fields else "approved",
            by=by,
            values=decision.values,
            key=key,
        ):
            return False
    return True
