import random

import pytest
from pydantic import SecretStr

from gateway.errors import OperatorError
from gateway.simulators.room import Upload
from gateway.store.moving import move_folder
from tests.support.agent import approval
from tests.support.process import command
from tests.support.prompts import approved, choose


async def test_a_moved_gateway_goes_on_where_it_stood(start, shared):
    world = await start("slack")
    picture = Upload("a.png", "image/png", random.Random(1).randbytes(1_500_000))
    room = world.sim.room()
    first = await world.sim.say(room, "look", files=[picture])
    await world.settle()
    world.agent.will(approval())
    await world.ask("delete it", room)
    await world.gateway.database.run(
        lambda sql: sql("UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'jobs'").rowcount
    )
    await world.stop()

    counts = move_folder(world.folder, SecretStr(shared["THREADLINE_DATABASE_URL"]))
    world.settings |= shared
    await world.start()
    assert {name: await world.count(name) for name in ("jobs", "turns", "files", "prompts")} == {
        name: counts[name] for name in ("jobs", "turns", "files", "prompts")
    }
    await world.sim.deliver(first)
    await choose(world, room, "Approve")
    looked, _, resumed = world.agent.runs
    assert approved(resumed) == [True]
    assert resumed["messages"][0] == looked["messages"][0]
    assert await world.count("jobs WHERE id > 5000")


async def test_a_folder_or_a_database_that_is_in_use_is_refused(start, shared, tmp_path):
    url = SecretStr(shared["THREADLINE_DATABASE_URL"])
    with pytest.raises(OperatorError, match="holds no Threadline store"):
        move_folder(tmp_path / "nowhere", url)
    world = await start("slack")
    await world.ask()
    with pytest.raises(OperatorError, match="already serving"):
        move_folder(world.folder, url)
    await world.stop()
    node = await start("slack", THREADLINE_ROLE="ingress", **shared)
    with pytest.raises(OperatorError, match="running on the database"):
        move_folder(world.folder, url)
    await node.stop()
    move_folder(world.folder, url)
    with pytest.raises(OperatorError, match="not empty"):
        move_folder(world.folder, url)


@pytest.mark.realtime
async def test_the_command_says_what_it_moved(start, shared, tmp_path):
    world = await start("slack")
    await world.ask()
    await world.stop()
    status, output = await command(
        tmp_path, shared | {"THREADLINE_DATA_DIR": str(world.folder)}, "move"
    )
    assert status == 0
    assert "1 jobs" in output and "Moved." in output
