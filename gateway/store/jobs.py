"""The queue's rows. A job's row is also the record that keeps its event from being handled twice.

A job is `waiting` or `urgent` until a worker makes it `running`, and ends `done` or `failed`.
A `held` message waits for a prompt to be answered, and a `context` message only for the next turn.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gateway.store.database import Transaction

State = Literal["running", "urgent", "waiting", "held", "context", "done", "failed"]
_READY = "state IN ('running', 'urgent', 'waiting') AND due_at <= :now"
_COLUMNS = "id, account, lane, kind, sender, state, attempts, stopped, received_at, body"


@dataclass(frozen=True, slots=True)
class NewJob:
    account: str
    key: str
    lane: str
    """The jobs of one lane run one at a time, in order."""
    kind: str
    body: str
    sender: str = ""
    state: State = "waiting"
    due_at: float = 0
    error: str | None = None


class JobRow(NamedTuple):
    id: int
    account: str
    lane: str
    kind: str
    sender: str
    state: State
    attempts: int
    stopped: int
    received_at: float
    body: str


def add(sql: Transaction, job: NewJob) -> bool:
    """False if a job with its key is already stored."""
    now = time.time()
    return bool(
        sql(
            """INSERT INTO jobs
                   (account, key, lane, kind, sender, state, received_at, due_at, error, body)
               VALUES (:account, :key, :lane, :kind, :sender, :state, :now, :due_at, :error, :body)
               ON CONFLICT DO NOTHING""",
            **{name: getattr(job, name) for name in NewJob.__slots__},
            now=now,
        ).rowcount
    )


def load(sql: Transaction, account: str, lane: str, sender: str) -> tuple[int, int]:
    """How many messages wait in the lane, and how many the sender had accepted in a minute."""
    waiting, recent = sql(
        """SELECT (SELECT count(*) FROM jobs WHERE lane = :lane AND state IN ('waiting', 'held')),
                  (SELECT count(*) FROM jobs
                   WHERE account = :account AND sender = :sender AND received_at > :since
                     AND kind = 'message' AND state <> 'context' AND error IS NULL)""",
        account=account,
        lane=lane,
        sender=sender,
        since=time.time() - 60,
    ).first()
    return waiting, recent


def upcoming(sql: Transaction, lane: str, count: int) -> list[JobRow]:
    """The lane's jobs in the order that they run, which is the alphabetical one of the states."""
    rows = sql(
        f"SELECT {_COLUMNS} FROM jobs WHERE lane = :lane AND {_READY} ORDER BY state, id LIMIT :n",
        lane=lane,
        now=time.time(),
        n=count,
    )
    return [JobRow(*row) for row in rows]


def context(sql: Transaction, lane: str, count: int) -> list[JobRow]:
    """The latest messages that the agent has not been shown yet, oldest first."""
    rows = sql(
        f"""SELECT {_COLUMNS} FROM jobs WHERE lane = :lane AND state = 'context'
            ORDER BY id DESC LIMIT :n""",
        lane=lane,
        n=count,
    )
    return [JobRow(*row) for row in rows][::-1]


def drop_context(sql: Transaction, lane: str, up_to: int) -> None:
    sql(
        """UPDATE jobs SET state = 'done', body = ''
           WHERE lane = :lane AND state = 'context' AND id <= :up_to""",
        lane=lane,
        up_to=up_to,
    )


def begin(sql: Transaction, job: int) -> None:
    sql("UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = :job", job=job)


def set_attempts(sql: Transaction, job: int, attempts: int) -> None:
    sql("UPDATE jobs SET attempts = :attempts WHERE id = :job", job=job, attempts=attempts)


def add_attempts(sql: Transaction, job: int, count: int) -> None:
    sql("UPDATE jobs SET attempts = attempts + :count WHERE id = :job", job=job, count=count)


def finish(sql: Transaction, job: int) -> None:
    """Only the key is kept, which is all that deduplication needs."""
    sql("UPDATE jobs SET state = 'done', body = '' WHERE id = :job", job=job)
    sql("DELETE FROM checkpoints WHERE job = :job", job=job)


def fail(sql: Transaction, job: int, error: str) -> None:
    sql("UPDATE jobs SET state = 'failed', error = :error WHERE id = :job", job=job, error=error)


def set_aside(sql: Transaction, job: int, state: State) -> None:
    sql("UPDATE jobs SET state = :state, attempts = 0 WHERE id = :job", job=job, state=state)


def release_held(sql: Transaction, lane: str) -> None:
    sql("UPDATE jobs SET state = 'waiting' WHERE lane = :lane AND state = 'held'", lane=lane)


def first_stop(sql: Transaction, lane: str, after: int) -> int | None:
    return sql(
        "SELECT min(id) FROM jobs WHERE lane = :lane AND id > :after AND kind LIKE :kind",
        lane=lane,
        after=after,
        kind="stop%",
    ).scalar()


def request_stop(sql: Transaction, job: int) -> None:
    sql("UPDATE jobs SET stopped = 1 WHERE id = :job", job=job)


def stopped_lanes(sql: Transaction) -> list[tuple[str, int]]:
    rows = sql("SELECT lane, id FROM jobs WHERE state = 'running' AND stopped = 1")
    return [(lane, job) for lane, job in rows]


def unattended_lanes(sql: Transaction, waited: float = 0) -> list[str]:
    """Lanes with no live lease and work at least `waited` seconds old, the oldest first."""
    now = time.time()
    return sql(
        f"""SELECT lane FROM jobs WHERE {_READY} AND NOT EXISTS
                (SELECT 1 FROM leases WHERE leases.lane = jobs.lane AND expires_at > :now)
            GROUP BY lane HAVING min(received_at) <= :arrived ORDER BY min(id)""",
        now=now,
        arrived=now - waited if waited else math.inf,
    ).scalars()


def checkpoints(sql: Transaction, job: int) -> dict[str, str]:
    rows = sql("SELECT name, value FROM checkpoints WHERE job = :job", job=job)
    return {row.name: row.value for row in rows}


def save_checkpoint(sql: Transaction, job: int, name: str, value: str) -> None:
    sql(
        """INSERT INTO checkpoints (job, name, value) VALUES (:job, :name, :value)
           ON CONFLICT (job, name) DO UPDATE SET value = excluded.value""",
        job=job,
        name=name,
        value=value,
    )


def drop_checkpoints(sql: Transaction, job: int, names: Iterable[str]) -> None:
    for name in names:
        sql("DELETE FROM checkpoints WHERE job = :job AND name = :name", job=job, name=name)
