"""Every statement of the commands, the probes and the pruning, on the other database."""

import pytest

from gateway.operations.upkeep import tidy
from tests.scaling.conftest import postgres, shared  # noqa: F401
from tests.support.agent import HANG_UP, approval
from tests.support.samples import PDF

pytestmark = pytest.mark.realtime
TOKEN = "a-token-that-is-long-enough-to-use"
PERSONAL = ("conversations", "participants", "sessions", "turns", "prompts", "files", "file_parts")


@pytest.fixture
async def world(start, shared, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gateway.operations.upkeep._FIRST_SECONDS", 3600)
    settings = {"THREADLINE_METRICS_TOKEN": TOKEN, "THREADLINE_RETENTION_DAYS": "1e-9"}
    return await start("slack", **shared, **settings)


async def left(world):
    return [table for table in PERSONAL if await world.count(table)]


async def test_an_operators_day(world, threadline, call):
    world.agent.will(HANG_UP)
    room = await world.ask(files=[PDF])
    assert (await threadline(world, "failed", "list", "--account", "slack"))[1].startswith("TL-")
    assert 'account="slack",state="failed"} 1.0' in (await call(world, "/metrics", TOKEN))[1]
    assert await call(world, "/readyz") == (200, "ok")
    world.agent.will(approval())
    await threadline(world, "failed", "retry", "--all")
    await world.settle()
    assert await left(world) == list(PERSONAL)
    await threadline(world, "forget", "--person", room.person.id, "--yes")
    assert not await left(world)

    room = await world.ask(room=world.sim.room(group=True), files=[PDF])
    await threadline(world, "forget", "--conversation", room.id, "--yes")
    assert not await left(world)

    await world.ask(files=[PDF])
    await tidy(world.gateway)
    assert not await left(world)
    assert await world.count("jobs WHERE kind = 'message'") == 3
