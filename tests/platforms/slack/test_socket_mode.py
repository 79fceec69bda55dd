import asyncio

import pytest

from gateway.simulators.simulator import Fault
from gateway.simulators.slack import SlackSimulator
from gateway.store.database import StoreUnavailable
from tests.support.agent import approval
from tests.support.clock import until


@pytest.fixture
def sim():
    sim = SlackSimulator()
    sim.socket_mode = True
    return sim


async def test_messages_and_clicks_arrive_with_no_webhook(start, sim):
    world = await start(sim)
    world.agent.will(approval())
    room = await world.ask()
    assert (await sim.press(room, room.answers[-1], "Approve")).status == 200
    await world.settle()
    assert len(world.agent.runs) == 2
    assert (await sim.deliver(sim.signed(sim.write(room, "by webhook").body))).status == 401


async def test_an_envelope_is_acknowledged_only_once_it_is_stored(start, sim, monkeypatch):
    world = await start(sim)
    room = sim.room()

    async def full(events):
        raise StoreUnavailable("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(world.gateway.accounts["slack"], "submit", full)
        delivery = await sim.say(room, "hello")
    assert delivery.status == 0
    assert (await sim.deliver(delivery)).status == 200
    await world.settle()
    assert room.text == "You said: hello"


async def test_one_socket_outlives_silence_and_nonsense(start, sim):
    world = await start(sim)
    (socket,) = await until(lambda: sim.sockets)
    for frame in ("{", "[]", '{"envelope_id": "e", "payload": 7}'):
        await socket.send_str(frame)
    await asyncio.sleep(100)
    assert (await world.ask("hello")).text == "You said: hello"
    assert sim.sockets == [socket]


@pytest.mark.parametrize("ending", ["refresh", "drop"])
async def test_it_reconnects(start, sim, ending):
    world = await start(sim)
    (first,) = await until(lambda: sim.sockets)
    await (sim.disconnect() if ending == "refresh" else first.close())
    await until(lambda: sim.sockets and first not in sim.sockets, 5)
    assert (await world.ask("hello")).text == "You said: hello"


async def test_a_refused_app_token_shows_in_health_until_it_works(start, sim):
    sim.faults.append(Fault("revoked", 3, when=lambda call: call.name == "apps.connections.open"))
    health = (await start(sim)).gateway.accounts["slack"].health
    await until(lambda: "token_revoked" in str(health.problems))
    await until(lambda: sim.sockets and not health.problems)
