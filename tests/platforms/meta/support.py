import sqlite3
from contextlib import closing

from gateway.simulators import simulator_for

ALL = ("whatsapp", "messenger", "instagram")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(64))
HOUR = 3600


def switched(platform, **switches):
    simulator = simulator_for(platform)
    for name, value in switches.items():
        assert hasattr(simulator, name)
        setattr(simulator, name, value)
    return simulator


def stored(world, query):
    with closing(sqlite3.connect(world.folder / "threadline.db")) as database:
        return [row[0] for row in database.execute(query)]


def failures(world):
    return stored(world, "SELECT error FROM jobs WHERE state = 'failed'")


def sends(sim):
    return [call for call in sim.calls if call.writes]


def text_item(sim, room, text):
    if sim.name == "whatsapp":
        return sim.message(room, "text", {"body": text}, text)
    return sim.message(room, {"text": text}, text)


def entry_of(sim, *items):
    return sim.entry(messages=items) if sim.name == "whatsapp" else sim.entry(*items)


async def ask_with(world, item):
    delivery = await world.sim.deliver(world.sim.batch(entry_of(world.sim, item)))
    await world.settle()
    assert delivery.status == 200
