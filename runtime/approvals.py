"""The questions of paused runs and what was decided: stored, single use and expiring."""

import secrets
import string
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

from pydantic import BaseModel, JsonValue

from runtime.answers import check_values
from runtime.errors import InvalidAnswer
from runtime.questions import Question

Status = Literal["pending", "approved", "denied", "answered", "expired", "cancelled"]


class Asked(BaseModel, frozen=True):
    id: str
    session_id: str
    pause_id: str
    """Shared by the questions that resume together."""
    question: Question
    requester: str
    created_at: float
    expires_at: float
    status: Status = "pending"
    values: dict[str, JsonValue] = {}
    decided_by: str = ""
    decided_at: float | None = None
    decision_key: str = ""
    consumed: bool = False
    """Whether a run has taken the decision to the agent."""

    @property
    def granted(self) -> bool:
        return self.status in ("approved", "answered")

    @property
    def is_open(self) -> bool:
        """Whether it can still be answered."""
        return self.status == "pending" and time.time() < self.expires_at

    def lapsed(self, now: float) -> bool:
        return self.status == "expired" or (self.status == "pending" and now >= self.expires_at)


type Revision = Callable[[list[Asked]], list[Asked]]


class PromptStore(Protocol):
    async def add(self, pause: Sequence[Asked]) -> None: ...

    async def get(self, asked_id: str) -> Asked | None: ...

    async def open(self, session_id: str) -> list[Asked]:
        """Those not yet consumed, in the order of adding."""

    async def revise(self, session_id: str, revision: Revision) -> list[Asked]:
        """Atomically hand the open records to `revision`, then store and return what it returns."""


class MemoryPrompts:
    def __init__(self) -> None:
        self._records: dict[str, Asked] = {}
        self._latest: dict[str, list[str]] = {}

    async def add(self, pause: Sequence[Asked]) -> None:
        self._records |= {each.id: each for each in pause}
        self._latest[pause[0].session_id] = [each.id for each in pause]

    async def get(self, asked_id: str) -> Asked | None:
        return self._records.get(asked_id)

    async def open(self, session_id: str) -> list[Asked]:
        pause = (self._records[each] for each in self._latest.get(session_id, ()))
        return [each for each in pause if not each.consumed]

    async def revise(self, session_id: str, revision: Revision) -> list[Asked]:
        revised = revision(await self.open(session_id))
        self._records |= {each.id: each for each in revised}
        return revised


class Approvals:
    """Who may answer is for the surface to judge."""

    def __init__(self, store: PromptStore | None = None, lifetime: float = 86400) -> None:
        self._store = store or MemoryPrompts()
        self._lifetime = lifetime

    async def open(self, session_id: str) -> list[Asked]:
        """The questions of the current pause, decided or not, in order."""
        return await self._store.open(session_id)

    async def get(self, asked_id: str) -> Asked | None:
        return await self._store.get(asked_id)

    async def decide(
        self,
        asked_id: str,
        status: Literal["approved", "denied", "answered"],
        *,
        by: str,
        values: Mapping[str, JsonValue] | None = None,
        key: str = "",
    ) -> Asked | None:
        """Settle a question, or return None if it is too late for that.

        Repeating the `key` that settled it returns the record again, for a caller that crashed.
        """
        if not (asked := await self.get(asked_id)):
            return None
        if asked.status == "pending":
            checked = _checked(asked.question, status, values or {})
            now = time.time()

            def settle(pause: list[Asked]) -> list[Asked]:
                if any(each.lapsed(now) for each in pause):
                    return []
                mine = [each for each in _pending(pause) if each.id == asked_id]
                return _settled(mine, status, by, now, values=checked, decision_key=key)

            if settled := await self._store.revise(asked.session_id, settle):
                return settled[0]
            asked = await self.get(asked_id)
        return asked if asked and key and asked.decision_key == key else None

    async def close(
        self, session_id: str, status: Literal["expired", "cancelled"], by: str = ""
    ) -> list[Asked]:
        """Settle the questions that are still pending, and return them."""
        now = time.time()
        return await self._store.revise(
            session_id, lambda pause: _settled(_pending(pause), status, by, now)
        )

    async def reopen(self, session_id: str, key: str) -> None:
        """Take back the decisions made with `key`, if no run has carried them to the agent."""
        blank: dict[str, object] = {
            "status": "pending",
            "values": {},
            "decided_by": "",
            "decided_at": None,
        }

        def undo(pause: list[Asked]) -> list[Asked]:
            mine = [each for each in pause if each.decision_key == key]
            return [each.model_copy(update=blank | {"decision_key": ""}) for each in mine]

        await self._store.revise(session_id, undo)

    async def shorten(self, session_id: str, expires_at: float) -> None:
        def bring_forward(pause: list[Asked]) -> list[Asked]:
            later = [each for each in _pending(pause) if each.expires_at > expires_at]
            return [each.model_copy(update={"expires_at": expires_at}) for each in later]

        await self._store.revise(session_id, bring_forward)

    def draft(
        self, session_id: str, requester: str, questions: Sequence[Question], deadline: float
    ) -> list[Asked]:
        now, pause_id = time.time(), _new_id()
        return [
            Asked(
                id=_new_id(),
                session_id=session_id,
                pause_id=pause_id,
                question=question,
                requester=requester,
                created_at=now,
                expires_at=min(now + self._lifetime, deadline),
            )
            for question in questions
        ]

    async def record(self, pause: Sequence[Asked]) -> None:
        await self._store.add(pause)

    async def consume(self, session_id: str, by: str) -> tuple[list[Asked], list[Asked]]:
        """Take the open pause, once. Returns it as it was, and with what the agent is to hear."""
        now = time.time()
        before: list[Asked] = []

        def take(pause: list[Asked]) -> list[Asked]:
            before[:] = pause
            lapsed = any(each.lapsed(now) for each in pause)
            closed = _settled(_pending(pause), "expired" if lapsed else "cancelled", by, now)
            final = {each.id: each for each in (*pause, *closed)}
            return [each.model_copy(update={"consumed": True}) for each in final.values()]

        taken = await self._store.revise(session_id, take)
        if any(each.status == "expired" for each in taken):
            taken = [each.model_copy(update={"status": "expired"}) for each in taken]
        return before, taken

    async def give_back(self, pause: list[Asked]) -> None:
        await self._store.revise(pause[0].session_id, lambda _: pause)


def _checked(
    question: Question, status: Status, values: Mapping[str, JsonValue]
) -> dict[str, JsonValue]:
    if status == "denied":
        return {}
    if status != ("answered" if question.fields else "approved"):
        raise InvalidAnswer("Please fill in the form." if question.fields else "Approve or deny.")
    return check_values(question.fields, values)


def _pending(pause: list[Asked]) -> list[Asked]:
    return [each for each in pause if each.status == "pending"]


def _settled(
    records: list[Asked], status: Status, by: str, now: float, **more: object
) -> list[Asked]:
    update = {"status": status, "decided_by": by, "decided_at": now, **more}
    return [each.model_copy(update=update) for each in records]


def _new_id() -> str:
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(16))
