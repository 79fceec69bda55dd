"""Jobs that have failed for good, and giving them another try."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gateway.operations.lanes import conversation_of
from gateway.store import api_runs
from gateway.store.database import Transaction


class DeadLetter(NamedTuple):
    id: int
    received_at: float
    account: str
    kind: str
    conversation: str
    sender: str
    error: str

    @property
    def reference(self) -> str:
        return f"TL-{self.id}"

    @property
    def obstacle(self) -> str:
        """Why it cannot be retried, if it cannot."""
        if self.kind == "receipt":
            return "it is the platform's report on a message that was sent, whose text is not kept"
        if self.account == api_runs.ACCOUNT:
            return "its caller was told that it failed, and must send it again"
        return ""


def find(sql: Transaction, account: str | None = None) -> list[DeadLetter]:
    """Oldest first."""
    rows = sql(
        """SELECT id, received_at, account, kind, lane, sender, error FROM jobs
           WHERE state = 'failed' AND :account IN ('', account) ORDER BY id""",
        account=account or "",
    )
    letters = (DeadLetter(*row) for row in rows)
    return [each._replace(conversation=conversation_of(each.conversation)) for each in letters]


def retry(
    sql: Transaction, references: Sequence[str], account: str | None
) -> tuple[list[str], list[str]]:
    """With no references, all that can be. Returns those retried, and a line for each other."""
    letters = {letter.reference: letter for letter in find(sql, account)}
    wanted = references or [name for name, letter in letters.items() if not letter.obstacle]
    retried, problems = [], []
    for name in dict.fromkeys(wanted):
        if not (letter := letters.get(name)):
            problems.append(f"{name} is not a dead letter. See `threadline failed list`.")
        elif letter.obstacle:
            problems.append(f"{name} cannot be retried: {letter.obstacle}.")
        else:
            _put_back(sql, letter.id)
            retried.append(name)
    return retried, problems


def _put_back(sql: Transaction, job: int) -> None:
    """A `running` job goes on from its checkpoints, so a stored answer is only delivered."""
    sql(
        """UPDATE jobs SET state = 'running', attempts = 0, stopped = 0, error = NULL, due_at = :now
           WHERE id = :job AND state = 'failed'""",
        job=job,
        now=time.time(),
    )
