"""Erase conversations and people. A job's key stays, so that a redelivery is still recognised."""

import asyncio
import re
import time
from collections.abc import Collection
from functools import partial

from gateway.approvals.asking import presentation_key
from gateway.operations.lanes import account_of, conversation_of, lane_of_session, with_side_lanes
from gateway.operations.search import Footprint, containing, sessions
from gateway.store import api_runs, jobs
from gateway.store.database import Database, Transaction
from gateway.store.files import SqlFiles

_PATIENCE_SECONDS = 10
# Tables whose keys name a person or a chat: the column, and which rows to look at.
# An adapter's lasting values, such as a cursor, belong to the account.
_KEYED = (
    ("memory", "key", "account = :account AND (expires_at IS NOT NULL OR key LIKE 'gateway %')"),
    ("pauses", "scope", "account = :account"),
    ("rate_blocks", "budget", "substr(budget, 1, length(:account) + 1) = :account || ' '"),
)


class Eraser:
    def __init__(self, database: Database, files: SqlFiles) -> None:
        self._database = database
        self._files = files

    async def forget(self, found: Footprint) -> None:
        """What a conversation is found by goes last, so that a call cut short can be repeated."""
        run, ids = self._database.run, {person for _, person in found.people}
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for lane in found.lanes:
            # A reply that can end by itself leaves no half-written message in the chat.
            while await run(partial(_is_running, lane)) and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
            await self.erase_jobs(await run(partial(_halt, lane, ids)))
        for session_id in await run(sessions):
            if lane_of_session(session_id) in found.lanes:
                await self.erase_session(session_id)
        for account, person in found.people:
            await self.erase_jobs(await run(partial(_jobs_of, account, person)))
            await run(partial(_erase_person, account, person))
        for lane in found.lanes:
            await run(partial(_erase_lane, lane, whole=not found.people))

    async def erase_session(self, session_id: str) -> None:
        await self._files.erase(session_id)
        await self._database.run(partial(_erase_session, session_id))

    async def erase_jobs(self, found: Collection[tuple[int, str]]) -> None:
        """Takes each one's id and key. A message that the agent began has files under its key."""
        query = "SELECT id FROM files WHERE owner = :key"
        files = await self._database.run(
            lambda sql: [each for _, key in found for each in sql(query, key=key).scalars()]
        )
        await self._files.delete(files)
        await self._database.run(partial(_blank, [job for job, _ in found]))


def erase_state(sql: Transaction, lane: str) -> None:
    sql("DELETE FROM conversations WHERE lane = :lane", lane=lane)
    sql("DELETE FROM participants WHERE lane = :lane", lane=lane)


def _is_running(lane: str, sql: Transaction) -> bool:
    query = "SELECT 1 FROM jobs WHERE lane = :lane AND state = 'running'"
    return bool(sql(query, lane=lane).first())


def _halt(lane: str, people: set[str], sql: Transaction) -> list[tuple[int, str]]:
    """End the conversation's jobs, and return those that may still own files.

    Where a person is erased, what the others have written and the agent has not seen is kept.
    """
    unfinished = []
    for each in with_side_lanes(lane):
        # Without its lease, a worker can write nothing more.
        sql("DELETE FROM leases WHERE lane = :lane", lane=each)
        rows = sql("SELECT id, key, sender, state FROM jobs WHERE lane = :lane", lane=each)
        for job, key, sender, state in rows:
            is_anothers = people and sender and sender not in people
            if state != "done" and not (is_anothers and state in ("waiting", "held", "context")):
                jobs.finish(sql, job)
                unfinished.append((job, key))
    return unfinished


def _jobs_of(account: str, person: str, sql: Transaction) -> list[tuple[int, str]]:
    rows = sql(
        """SELECT id, key FROM jobs
           WHERE account = :account AND sender = :person AND state <> 'done'""",
        account=account,
        person=person,
    )
    return [(job, key) for job, key in rows]


def _blank(found: list[int], sql: Transaction) -> None:
    for job in found:
        jobs.finish(sql, job)
        sql("UPDATE jobs SET error = NULL WHERE id = :job", job=job)


def _erase_session(session_id: str, sql: Transaction) -> None:
    account = account_of(lane_of_session(session_id))
    prompts = sql("SELECT id FROM prompts WHERE session_id = :id", id=session_id)
    for key in map(presentation_key, prompts.scalars()):
        sql("DELETE FROM memory WHERE account = :account AND key = :key", account=account, key=key)
    sql("DELETE FROM prompts WHERE session_id = :id", id=session_id)
    sql("DELETE FROM turns WHERE session_id = :id", id=session_id)
    sql("DELETE FROM sessions WHERE id = :id", id=session_id)
    # A workflow's progress.
    _erase_keyed(sql, "", session_id)


def _erase_person(account: str, person: str, sql: Transaction) -> None:
    if account == api_runs.ACCOUNT:
        api_runs.erase_user(sql, person)
    _erase_keyed(sql, account, person)
    sql(
        "UPDATE jobs SET lane = '', sender = '' WHERE account = :account AND sender = :person",
        account=account,
        person=person,
    )


def _erase_lane(lane: str, sql: Transaction, *, whole: bool) -> None:
    account, conversation = account_of(lane), conversation_of(lane)
    if account == api_runs.ACCOUNT and whole:
        api_runs.erase_session(sql, conversation)
    _erase_keyed(sql, account, conversation)
    erase_state(sql, lane)
    jobs.release_held(sql, lane)
    for each in with_side_lanes(lane):
        sql("DELETE FROM leases WHERE lane = :lane AND node IS NULL", lane=each)
        sql(
            "UPDATE jobs SET lane = '', sender = '' WHERE lane = :lane AND state = 'done'",
            lane=each,
        )


def _erase_keyed(sql: Transaction, account: str, name: str) -> None:
    whole_word = re.compile(rf"(?<![^ :/]){re.escape(name)}(?![^ :/])")
    for table, column, where in _KEYED:
        keys = sql(
            f"SELECT {column} FROM {table} WHERE {where} AND {column} LIKE :text ESCAPE '!'",
            account=account,
            text=containing(name),
        )
        for key in filter(whole_word.search, keys.scalars()):
            sql(f"DELETE FROM {table} WHERE {where} AND {column} = :key", account=account, key=key)
