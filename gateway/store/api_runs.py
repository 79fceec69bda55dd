"""The API's requests. Each has a log of events, kept in numbered batches from 0."""

import time
from typing import NamedTuple

from gateway.store.database import Transaction

ACCOUNT = "api"
"""Of the API's jobs. A run's id is its job's key."""
_COLUMNS = "id, request_id, session_id, agent, shape"


class ApiRun(NamedTuple):
    id: str
    request_id: str
    session_id: str
    """As the caller knows it."""
    agent: str
    shape: str
    """The wire format that it was asked in, and in which a reconnecting client reads on."""


def lane_of(session_id: str) -> str:
    return f"{ACCOUNT} {session_id}"


def agent_session(session_id: str, agent: str) -> str:
    """The runtime's id for a caller's session. Those of chats begin with another word."""
    return f"{ACCOUNT} {agent} {session_id}"


def add(sql: Transaction, run: ApiRun, user_id: str, message_id: str) -> None:
    sql(
        f"""INSERT INTO api_runs ({_COLUMNS}, user_id, message_id, created_at)
            VALUES (:id, :request_id, :session_id, :agent, :shape, :user_id, :message_id, :now)""",
        **run._asdict(),
        user_id=user_id,
        message_id=message_id,
        now=time.time(),
    )


def find(sql: Transaction, request_id: str, session_id: str | None) -> list[ApiRun]:
    """With no session, two are enough to show that the id is ambiguous."""
    rows = sql(
        f"""SELECT {_COLUMNS} FROM api_runs
            WHERE request_id = :request_id AND :session_id IN ('', session_id) LIMIT 2""",
        request_id=request_id,
        session_id=session_id or "",
    )
    return [ApiRun(*row) for row in rows]


def message_ids(sql: Transaction, session_id: str) -> set[str]:
    query = "SELECT message_id FROM api_runs WHERE session_id = :session"
    return set(sql(query, session=session_id).scalars())


def unended(sql: Transaction, session_id: str) -> list[tuple[ApiRun, int]]:
    """The session's runs that are running or waiting, each with the id of its job."""
    rows = sql(
        """SELECT r.id, request_id, session_id, agent, shape, jobs.id
           FROM api_runs r JOIN jobs ON jobs.account = :account AND jobs.key = r.id
           WHERE session_id = :session AND ended_at IS NULL""",
        account=ACCOUNT,
        session=session_id,
    )
    return [(ApiRun(*row[:-1]), row[-1]) for row in rows]


def has_ended(sql: Transaction, run: str) -> bool | None:
    """None if the run is no longer kept."""
    row = sql("SELECT ended_at FROM api_runs WHERE id = :run", run=run).first()
    return None if row is None else row.ended_at is not None


def end(sql: Transaction, run: str) -> None:
    sql("UPDATE api_runs SET ended_at = :now WHERE id = :run", run=run, now=time.time())


def append(sql: Transaction, run: str, number: int, body: str) -> None:
    """Nothing is written for a run that has been erased meanwhile."""
    sql(
        """INSERT INTO api_events (run, number, body)
           SELECT id, :number, :body FROM api_runs WHERE id = :run ON CONFLICT DO NOTHING""",
        run=run,
        number=number,
        body=body,
    )


def batches(sql: Transaction, run: str, start: int, count: int) -> list[str]:
    rows = sql(
        """SELECT body FROM api_events WHERE run = :run AND number >= :start
           ORDER BY number LIMIT :n""",
        run=run,
        start=start,
        n=count,
    )
    return rows.scalars()


def watch(sql: Transaction, run: str) -> None:
    """From now on, whatever is in the log may have been seen."""
    sql("UPDATE api_runs SET watched = 1 WHERE id = :run AND watched = 0", run=run)


def take_back(sql: Transaction, run: str) -> bool:
    """Cut the log back to its first batch, unless a client may have seen more than that."""
    if sql("SELECT 1 FROM api_runs WHERE id = :run AND watched = 0", run=run).first():
        sql("DELETE FROM api_events WHERE run = :run AND number > 0", run=run)
    return not batches(sql, run, 1, 1)


def prune(sql: Transaction, ended_before: float, count: int) -> int:
    """Drop up to `count` old logs, after which their request ids are free. Returns how many."""
    old = sql("SELECT id FROM api_runs WHERE ended_at < :t LIMIT :n", t=ended_before, n=count)
    return _drop(sql, old.scalars())


def erase_session(sql: Transaction, session_id: str) -> None:
    runs = sql("SELECT id FROM api_runs WHERE session_id = :session", session=session_id)
    _drop(sql, runs.scalars())
    sql("DELETE FROM api_messages WHERE session_id = :session", session=session_id)
    sql("DELETE FROM api_threads WHERE session_id = :session", session=session_id)


def erase_user(sql: Transaction, user_id: str) -> None:
    """Their threads, and their requests and the answers to them in the threads of others."""
    owned = sql("SELECT session_id FROM api_threads WHERE user_id = :user", user=user_id)
    for session_id in owned.scalars():
        erase_session(sql, session_id)
    _drop(sql, sql("SELECT id FROM api_runs WHERE user_id = :user", user=user_id).scalars())
    sql("DELETE FROM api_messages WHERE user_id = :user", user=user_id)


def _drop(sql: Transaction, runs: list[str]) -> int:
    for run in runs:
        sql("DELETE FROM api_events WHERE run = :run", run=run)
        sql("DELETE FROM api_runs WHERE id = :run", run=run)
    return len(runs)
