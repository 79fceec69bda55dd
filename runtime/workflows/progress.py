"""How far a workflow has got, and the journal that keeps it across a crash."""

from typing import Literal, Protocol

from pydantic import BaseModel

from runtime.approvals import Asked
from runtime.messages import Json
from runtime.session import Session

Reason = Literal["approval", "input", "repeat", "agent"]


class Result(BaseModel):
    """Of a step that is over, and is never run again."""

    status: Literal["done", "skipped"]
    output: str = ""
    files: list[Json] = []
    request_id: str = ""
    """The request that is to show it."""


class Waiting(BaseModel):
    """The questions with which the workflow has paused."""

    reason: Reason
    asked: list[Asked]

    @property
    def is_decided(self) -> bool:
        return all(each.status != "pending" for each in self.asked)


class Current(BaseModel):
    """The step after the last result."""

    step: str = ""
    """Its definition, since what was approved must not pass to an edited or another step."""
    approved: bool = False
    started: bool = False
    """Its agent may have been called, and how that ended is not known."""
    failures: int = 0
    waiting: Waiting | None = None
    session: Session | None = None
    """Its agent's, if that is to go on from where it was."""


class Progress(BaseModel):
    id: str
    """Of the request that started the workflow."""
    input: str
    results: dict[str, Result] = {}
    current: Current = Current()


class Journal(Protocol):
    """Holds the progress while a run lasts. Between runs, the session does."""

    async def read(self, key: str) -> Json | None: ...

    async def write(self, key: str, progress: Json) -> None:
        """Commit at once."""

    async def clear(self, key: str) -> None:
        """Commit together with the session."""

    async def uses_tools(self, agent: str) -> bool:
        """Whether it has ever called one."""

    async def note_tool_use(self, agent: str) -> None: ...


class NoJournal:
    """For sessions that end with the process."""

    async def read(self, key: str) -> Json | None:
        return None

    async def write(self, key: str, progress: Json) -> None:
        return

    async def clear(self, key: str) -> None:
        return

    async def uses_tools(self, agent: str) -> bool:
        return True

    async def note_tool_use(self, agent: str) -> None:
        return
