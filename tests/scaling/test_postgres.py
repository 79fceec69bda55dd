"""What a database server adds: other writers, and a connection that can fail at any moment."""

import asyncio
import threading

import pytest

from gateway.queue.lease import Lease
from gateway.store import memory
from gateway.store.database import StoreUnavailable
from tests.scaling.support import Relay, database_at, readiness
from tests.support.clock import until
from tests.support.process import command

pytestmark = pytest.mark.realtime


def count(sql):
    memory.remember(sql, "", "n", number := (memory.recall(sql, "", "n") or 0) + 1)
    return number


@pytest.fixture
async def connect():
    opened = []

    async def connect_to(url):
        opened.append(database := await asyncio.to_thread(database_at, url))
        return database

    yield connect_to
    for database in opened:
        await database.close()


async def test_nodes_that_start_together_migrate_once(shared, tmp_path):
    starts = [command(tmp_path, shared, "failed", "list") for _ in range(3)]
    outcomes = await asyncio.gather(*starts)
    assert [status for status, _ in outcomes] == [0, 0, 0], outcomes


async def test_no_two_nodes_write_at_once(postgres, connect):
    url = postgres.new_url()

    async def count_often(database):
        return [await database.run(count) for _ in range(30)]

    counted = await asyncio.gather(*[count_often(await connect(url)) for _ in range(3)])
    assert sorted(number for numbers in counted for number in numbers) == list(range(1, 91))


async def test_a_node_that_is_paused_in_a_transaction_holds_up_no_other(postgres, connect):
    paused, other = await connect(url := postgres.new_url()), await connect(url)
    inside, resumed = threading.Event(), threading.Event()

    def pausing(sql):
        number = count(sql)
        inside.set()
        resumed.wait(60)
        return number

    writing = asyncio.create_task(paused.run(pausing))
    await until(inside.is_set)
    try:
        assert await other.run(count) == 1
    finally:
        resumed.set()
    (outcome,) = await asyncio.gather(writing, return_exceptions=True)
    assert await other.run(count) == (2 if isinstance(outcome, StoreUnavailable) else 3)


@pytest.mark.parametrize("server_stays_away", [False, True])
async def test_a_commit_whose_answer_is_lost_is_not_repeated(postgres, connect, server_stays_away):
    async with Relay(postgres) as relay:
        database = await connect(relay.before(postgres.new_url()))
        await database.run((lease := Lease(database, "lane", "node")).take)
        relay.lose_answer_to, relay.refuses_after_loss = b"INSERT INTO commits", server_stays_away
        writing = asyncio.create_task(lease.run(count))
        await until(lambda: not relay.lose_answer_to)
        if server_stays_away:
            with pytest.raises(StoreUnavailable):
                await database.run(count)
            relay.refusing = False
        assert await writing == 1
        assert await lease.run(count) == 2


async def test_a_server_that_does_not_answer_is_given_up(postgres, connect, monkeypatch):
    async with Relay(postgres) as relay:
        database = await connect(relay.before(postgres.new_url()))
        monkeypatch.setattr("gateway.store.postgres._CONNECT_SECONDS", 0.5)
        with database._engine.connect() as connection:
            connection.connection.driver_connection.patience = 0.5
        relay.flowing.clear()
        with pytest.raises(StoreUnavailable, match="does not answer"):
            await database.run(count)
        relay.flowing.set()
        await asyncio.sleep(0.3)
        assert await database.run(count) == 1


async def test_without_the_database_a_node_says_503_and_then_recovers(start, shared, postgres):
    world = await start("slack", **shared)
    room = await world.ask("one")
    await asyncio.to_thread(postgres.stop)
    try:
        refused = await world.sim.say(room, "two")
        assert (refused.status, await readiness(world)) == (503, 503)
    finally:
        await asyncio.to_thread(postgres.start)
    while await readiness(world) != 200:
        await asyncio.sleep(0.1)
    assert (await world.sim.deliver(refused)).status == 200
    await world.settle()
    assert [message.text for message in room.answers] == ["You said: one", "You said: two"]
