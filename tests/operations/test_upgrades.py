"""The store of each release opens in this one, with everything that it held."""

import sqlite3
from contextlib import closing

import pytest

from gateway.store.privacy import DATABASE
from tests.operations.stored import STORES, chats
from tests.support.clock import leap
from tests.support.prompts import approved


@pytest.mark.parametrize("dump", sorted(STORES.glob("*.sql")), ids=lambda path: path.stem)
async def test_a_released_store_is_read_whole(start, dump):
    world = await start("telegram")
    await world.stop()
    (world.folder / DATABASE).unlink()
    with closing(sqlite3.connect(world.folder / DATABASE)) as store:
        store.executescript(dump.read_text())
    remembered, paused, waiting = chats(world.sim)
    # Past the ids of the stored updates, which would be taken for redeliveries.
    for _ in range(20):
        world.sim.write(remembered, "never delivered")
    await leap(400 * 86_400)
    await world.start()
    await world.settle()
    assert waiting.text == "You said: still waiting"
    await world.ask("what is it called?", remembered)
    assert "Larch" in str(world.agent.runs[-1]["messages"])
    await world.ask("approve", paused)
    assert approved(world.agent.runs[-1]) == [True]
    assert world.agent.runs[-1]["resume"][0]["interruptId"] == "stored-interrupt"
