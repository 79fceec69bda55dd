"""Prune what has served its purpose, a little at a time, so that no message waits for it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from gateway.operations.erasure import Eraser, erase_state
from gateway.operations.lanes import lane_of_session
from gateway.store import api_runs, privacy
from gateway.store.database import Database, StoreUnavailable, Transaction, Work
from gateway.store.opening import open_files

if TYPE_CHECKING:
    from gateway.node import Gateway

log = logging.getLogger(__name__)

_DAY = 86_400
_DEDUP_SECONDS = 8 * _DAY
_DEAD_LETTER_SECONDS = 30 * _DAY
# Not at once: a gateway that has just started has answers to finish.
_FIRST_SECONDS = 60
UPKEEP_SECONDS = 3600
_BATCH = 200
# The table, its key, and which of its rows are of no more use.
_SPENT = (
    # Nearly all jobs are done, so the empty string keeps SQLite off the index of states.
    ("jobs", "id", "received_at < :dedup AND state || '' = 'done'"),
    ("rate_blocks", "id", "expires_at < :now"),
    ("pauses", "account, scope", "expires_at < :now"),
    ("memory", "account, key", "expires_at < :now"),
    ("leases", "lane", "node IS NULL"),
)


async def keep_house(gateway: Gateway) -> None:
    await asyncio.sleep(_FIRST_SECONDS)
    while True:
        try:
            await tidy(gateway)
        except StoreUnavailable as error:
            log.warning("Could not prune the store: %s", error)
        except Exception:
            log.exception("Could not prune the store")
        await asyncio.sleep(UPKEEP_SECONDS)


async def tidy(gateway: Gateway) -> None:
    """One round."""
    database, settings, now = gateway.database, gateway.settings, time.time()
    eraser = Eraser(database, open_files(settings, database))
    kept = (settings.retention_days or float("inf")) * _DAY
    for state, seconds in (("failed", _DEAD_LETTER_SECONDS), ("context", _DEDUP_SECONDS)):
        while old := await database.run(partial(_old_jobs, state, now - min(kept, seconds))):
            await eraser.erase_jobs(old)
    for table in _SPENT:
        await _repeat(database, partial(_delete_spent, *table, now))
    ended_before = now - min(kept, _DEDUP_SECONDS)
    await _repeat(database, lambda sql: api_runs.prune(sql, ended_before, _BATCH // 10))
    if settings.retention_days:
        await _erase_idle(database, eraser, now - kept)
        if not database.shared:
            await asyncio.to_thread(privacy.scrub, settings.data_dir, rewrite=False)


async def _repeat(database: Database, batch: Work[int]) -> None:
    while await database.run(batch):
        await asyncio.sleep(0.01)


def _old_jobs(state: str, before: float, sql: Transaction) -> list[tuple[int, str]]:
    rows = sql(
        "SELECT id, key FROM jobs WHERE state = :state AND received_at < :before LIMIT :n",
        state=state,
        before=before,
        n=_BATCH,
    )
    return [(job, key) for job, key in rows]


def _delete_spent(table: str, key: str, spent: str, now: float, sql: Transaction) -> int:
    return sql(
        f"DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} WHERE {spent} LIMIT :n)",
        now=now,
        dedup=now - _DEDUP_SECONDS,
        n=_BATCH,
    ).rowcount


async def _erase_idle(database: Database, eraser: Eraser, before: float) -> None:
    async for session_id in _idle(database, "sessions", "id", lane_of_session, before):
        await eraser.erase_session(session_id)
    for owner in await database.run(partial(_owners_without_a_session, before)):
        await eraser.erase_session(owner)
    async for lane in _idle(database, "conversations", "lane", str, before):
        await database.run(partial(erase_state, lane=lane))
    async for thread in _idle(database, "api_threads", "session_id", api_runs.lane_of, before):
        await database.run(partial(api_runs.erase_session, session_id=thread))


async def _idle(
    database: Database, table: str, key: str, lane_of: Callable[[str], str], before: float
) -> AsyncIterator[str]:
    """The keys of rows unchanged since `before`, each looked at just before it is erased."""

    def following(place: Sequence[object], sql: Transaction) -> tuple[float, str, bool] | None:
        row = sql(
            f"""SELECT updated_at, {key} FROM {table}
                WHERE updated_at < :before AND (updated_at, {key}) > (:at, :key)
                ORDER BY updated_at, {key} LIMIT 1""",
            before=before,
            at=place[0],
            key=place[1],
        ).first()
        return (row[0], row[1], _is_in_use(lane_of(row[1]), sql)) if row else None

    place: tuple[float, str, bool] | None = (0, "", False)
    while place and (place := await database.run(partial(following, place))):
        _, name, is_in_use = place
        if not is_in_use:
            yield name


def _owners_without_a_session(before: float, sql: Transaction) -> list[str]:
    """A turn's files are stored before its session is, and the turn may never have got that far."""
    owners = sql(
        """SELECT owner FROM files
           WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.id = owner)
           GROUP BY owner HAVING max(created_at) < :before""",
        before=before,
    )
    lanes = {owner: lane_of_session(owner) for owner in owners.scalars()}
    return [owner for owner, lane in lanes.items() if lane and not _is_in_use(lane, sql)]


def _is_in_use(lane: str, sql: Transaction) -> bool:
    query = """SELECT 1 FROM jobs
               WHERE lane = :lane AND state IN ('running', 'waiting', 'held') LIMIT 1"""
    return bool(sql(query, lane=lane).first())
