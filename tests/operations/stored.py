"""Make the store of a release: `python -m tests.operations.stored`.

It writes `tests/fixtures/stores/<schema>.sql`, which every later version must be able to open.
"""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from gateway.store.privacy import DATABASE
from tests.support.agent import approval, text
from tests.support.clock import VirtualTimeLoop
from tests.support.world import World

STORES = Path(__file__).parents[1] / "fixtures" / "stores"
_CENTURY = str(100 * 365 * 86_400)


def chats(sim):
    """A new simulator gives the same ids every time."""
    return sim.room(), sim.room(), sim.room()


async def fill(folder):
    async with World(folder, ["telegram"], {"THREADLINE_PROMPT_SECONDS": _CENTURY}) as world:
        await world.start()
        remembered, paused, waiting = chats(world.sim)
        await world.ask("my boat is called Larch", remembered)
        world.agent.will(approval(interrupt_id="stored-interrupt"))
        await world.ask("clean up", paused)
        world.agent.will(5, text("Done."))
        await world.sim.say(waiting, "take your time")
        await asyncio.sleep(1)
        await world.sim.say(waiting, "still waiting")


def main():
    with tempfile.TemporaryDirectory() as folder:
        with asyncio.Runner(loop_factory=VirtualTimeLoop) as runner:
            runner.run(fill(Path(folder)))
        with closing(sqlite3.connect(Path(folder) / DATABASE)) as store:
            (schema,) = store.execute("SELECT version_num FROM alembic_version").fetchone()
            (path := STORES / f"{schema}.sql").write_text("\n".join(store.iterdump()) + "\n")
    print(path)


if __name__ == "__main__":
    main()
