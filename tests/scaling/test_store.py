"""The store suite: every test runs on SQLite and on PostgreSQL."""

import asyncio
import random
from functools import partial

import pytest

from gateway.settings import Settings
from gateway.store import jobs, leases, memory, rates
from gateway.store.database import StoreUnavailable
from gateway.store.files import PART_BYTES
from gateway.store.jobs import NewJob
from gateway.store.opening import open_database, open_files
from gateway.store.sessions import SqlSessions
from runtime.files import File
from runtime.limits import Limits
from runtime.session import Turn


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_url() if request.param == "postgres" else None
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
async def database(settings):
    database = open_database(settings)
    yield database
    await database.close()


def add(key, lane="a", **fields):
    return partial(jobs.add, job=NewJob("bot", key, lane, "message", "{}", **fields))


async def test_jobs_are_stored_once_and_come_up_in_order(database):
    added = [add("1"), add("2"), add("1"), add("3", state="urgent"), add("4", lane="b")]
    assert await asyncio.gather(*map(database.run, added)) == [True, True, False, True, True]
    rows = await database.run(lambda sql: jobs.upcoming(sql, "a", 10))
    assert [row.state for row in rows] == ["urgent", "waiting", "waiting"]
    await database.run(lambda sql: jobs.begin(sql, rows[2].id))
    await database.run(lambda sql: jobs.finish(sql, rows[1].id))
    now = await database.run(lambda sql: jobs.upcoming(sql, "a", 10))
    assert [(row.id, row.attempts) for row in now] == [(rows[2].id, 1), (rows[0].id, 0)]
    assert not await database.run(add("1"))
    assert await database.run(jobs.unattended_lanes) == ["a", "b"]


async def test_a_failing_write_is_undone_and_costs_its_batch_nothing(database):
    def half(sql):
        add("undone")(sql)
        sql("INSERT INTO memory (account, key, value) VALUES ('secret words', 'k', NULL)")

    def mistaken(sql):
        add("undone too")(sql)
        raise KeyError

    works = [add("1"), half, mistaken, add("2")]
    outcomes = await asyncio.gather(*map(database.run, works), return_exceptions=True)
    assert [type(each) for each in outcomes] == [bool, StoreUnavailable, KeyError, bool]
    assert "secret words" not in str(outcomes[1])
    keys = await database.run(lambda sql: sql("SELECT key FROM jobs ORDER BY id").scalars())
    assert keys == ["1", "2"]


async def test_a_lease_passes_on_only_when_it_has_run_out_and_fences_its_last_holder(database):
    def take(node):
        return database.run(lambda sql: leases.take(sql, "a", node, 10))

    await database.run(add("1"))
    first = await take("one")
    await asyncio.sleep(8)
    assert await database.run(lambda sql: leases.renew(sql, "one", 10)) == {"a": first}
    await asyncio.sleep(8)
    assert await take("two") is None
    assert await database.run(jobs.unattended_lanes) == []
    await asyncio.sleep(3)
    assert await database.run(jobs.unattended_lanes) == ["a"]
    assert (second := await take("two")) > first
    assert await database.run(lambda sql: leases.renew(sql, "one", 10)) == {}
    with pytest.raises(leases.LeaseLost):
        await database.run(lambda sql: leases.check(sql, "a", first))
    await database.run(lambda sql: sql("DELETE FROM leases").rowcount)
    assert await take("one") > second


async def test_nodes_share_one_budget_and_its_waits(database):
    def draw(node):
        return database.run(lambda sql: rates.draw(sql, "sends", node, 7, 10, 60))

    assert [(await draw(node)).granted for node in "abc"] == [7, 3, 0]
    await asyncio.sleep(61)
    assert (await draw("c")).granted == 7
    for until in (4e9, 3e9):
        await database.run(partial(rates.pause, account="bot", scope="chat", until=until))
    assert await database.run(rates.pauses) == [("bot", "chat", 4e9)]


async def test_any_text_can_be_a_key_or_a_value(database):
    odd = "nul\0 '%s' :name \\ 🦜"
    await database.run(lambda sql: memory.remember(sql, odd, odd, {odd: odd}, 5))
    assert await database.run(lambda sql: memory.recall(sql, odd, odd)) == {odd: odd}
    assert [await database.run(add(odd, lane=odd, error=odd)) for _ in "12"] == [True, False]
    assert len(await database.run(lambda sql: jobs.upcoming(sql, odd, 5))) == 1
    await asyncio.sleep(6)
    assert await database.run(lambda sql: memory.recall(sql, odd, odd)) is None


async def test_files_come_back_whole_until_their_owner_is_erased(database, settings):
    files = open_files(settings, database)
    sizes = (0, PART_BYTES, 2 * PART_BYTES + 1)
    contents = [random.Random(size).randbytes(size) for size in sizes]
    ids = [await files.put("ilka", File("a", "image/png", data)) for data in contents * 2]
    kept = await files.put("oren", File("a", "image/png", b"kept"))
    assert [(await files.get(each)).data for each in ids] == contents * 2
    await files.erase("ilka")
    assert [await files.get(each) for each in ids] == [None] * 6
    assert (await files.get(kept)).data == b"kept"
    parts = await database.run(lambda sql: sql("SELECT count(*) FROM file_parts").scalar())
    assert (parts, settings.data_dir.exists()) == ((1, False) if database.shared else (0, True))


async def test_a_session_outlives_its_process(database, settings):
    sessions = SqlSessions(database, open_files(settings, database))
    session = await sessions.load("s", Limits())
    messages = [{"id": "1", "role": "user", "content": "nul\0 🦜"}]
    session.turns.append(Turn(1, "ilka", messages))
    await sessions.save(session)
    again = open_database(settings)
    loaded = await SqlSessions(again, open_files(settings, again)).load("s", Limits())
    await again.close()
    assert (loaded.thread_id, loaded.turns[0].messages) == (session.thread_id, messages)


async def test_a_store_from_a_newer_release_is_refused(database, settings):
    await database.run(lambda sql: sql("UPDATE alembic_version SET version_num = '9999'").rowcount)
    with pytest.raises(StoreUnavailable, match="newer Threadline"):
        open_database(settings)
