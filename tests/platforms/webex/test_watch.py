import asyncio

from gateway.simulators.simulator import Fault
from gateway.simulators.webex import WebexSimulator
from tests.support.clock import leap, until


def registered(url="https://bot.example/webhooks/webex"):
    sim = WebexSimulator()
    for name, resource in (("messages", "messages"), ("cards", "attachmentActions")):
        sim.webhooks.add(
            name=f"Threadline {name}", resource=resource, targetUrl=url, secret=sim.secret
        )
    return sim


def statuses(sim):
    return [hook["status"] for hook in sim.webhooks.registered.values()]


def heard(world):
    return [word for run in world.agent.runs for word in run.text.split() if word.startswith("m-")]


async def pass_minutes(world, minutes):
    await leap(minutes * 60)
    await asyncio.sleep(2)
    await world.settle()


async def test_a_disabled_webhook_is_restored_and_what_it_missed_is_answered(start):
    sim = registered()
    sim.page_size = 2
    archive = sim.webhooks.add(name="Archive", resource="rooms", targetUrl="https://a.example")
    world = await start(sim)
    direct = await world.ask("m-0")
    group = sim.room(group=True)
    sim.webhooks.disable()
    for number in range(1, 6):
        assert (await sim.say(direct, f"m-{number}")).status == 0
    await sim.say(group, "in the group")
    await sim.say(group, "m-unmentioned", mention=False)
    await pass_minutes(world, 1)
    assert statuses(sim) == ["active", "active", archive["status"]] == ["active"] * 2 + ["inactive"]
    assert heard(world) == [f"m-{number}" for number in range(6)]
    assert "in the group" in group.text
    await world.ask("m-6", direct)
    assert heard(world)[-1] == "m-6"


async def test_the_first_start_answers_nothing_old_and_a_restart_catches_up(start):
    sim = WebexSimulator()
    room = sim.room()
    sim.write(room, "m-old")
    world = await start(sim)
    await world.ask("m-1", room)
    await world.stop()
    assert (await sim.say(room, "m-2")).status == 0
    await leap(3600)
    await world.start()
    await until(lambda: "m-2" in room.text, 5)
    await pass_minutes(world, 6)
    assert heard(world) == ["m-1", "m-2"]


async def test_one_webhook_that_never_came_is_made_up_for(start):
    world = await start("webex")
    room = await world.ask("m-1")
    late = world.sim.write(room, "m-2")
    await pass_minutes(world, 6)
    assert heard(world) == ["m-1", "m-2"]
    await world.sim.deliver(late)
    await world.settle()
    assert heard(world) == ["m-1", "m-2"]


async def test_a_sweep_that_is_cut_short_goes_on_where_it_was(start):
    world = await start("webex")
    sim = world.sim
    await asyncio.sleep(1)
    rooms = [sim.room() for _ in range(4)]
    for room in rooms:
        sim.write(room, "hello")

    def listing(room):
        return lambda call: call.name == "GET /messages" and call.room is room

    sim.faults += [
        Fault("permanent", when=listing(rooms[1])),
        Fault("throttle", when=listing(rooms[2])),
    ]
    await leap(360)
    await until(lambda: rooms[0].text and rooms[2].text and rooms[3].text)
    assert [sum(map(listing(room), sim.calls)) for room in rooms[1:]] == [1, 2, 1]


async def test_a_bot_that_another_deployment_serves_is_left_to_it(start):
    sim = registered("https://other.example/webhooks/webex")
    sim.webhooks.disable()
    world = await start(sim, THREADLINE_PUBLIC_URL="https://bot.example")
    await asyncio.sleep(1)
    sim.write(sim.room(), "hello")
    await pass_minutes(world, 6)
    assert statuses(sim) == ["inactive"] * 2
    assert not world.agent.runs
