import asyncio
import time

from gateway.simulators.simulator import Delivery, Fault
from tests.support.clock import until


def problems(world):
    return " ".join(world.gateway.accounts["telegram"].health.problems.values())


async def test_updates_that_waited_through_a_restart_are_answered_once_in_order(telegram):
    world = await telegram(polling=True)
    room = world.sim.room()
    # The call that would confirm the first update never arrives.
    world.sim.faults.append(Fault("hang", when=lambda call: "offset" in call.arguments))
    await world.sim.say(room, "first")
    await until(lambda: "first" in room.text)
    await world.stop()
    await world.sim.say(room, "second")
    assert len(world.sim.updates.waiting) == 2
    await world.start()
    await until(lambda: not world.sim.updates.waiting)
    await world.settle()
    assert [each.text for each in room.answers] == ["You said: first", "You said: second"]


async def test_a_malformed_update_costs_no_other(telegram):
    world = await telegram(polling=True)
    room = world.sim.room()
    world.sim.updates.queue({"update_id": 1, "message": {"chat": "none"}})
    await world.sim.say(room, "hello")
    await until(lambda: "hello" in room.text and not world.sim.updates.waiting)


async def test_ids_that_start_afresh_are_not_skipped(telegram):
    world = await telegram(polling=True)
    room = world.sim.room()
    await world.sim.say(room, "before")
    await asyncio.sleep(60)
    world.sim.faults.append(Fault("outage", when=lambda call: call.name == "getUpdates"))
    await until(lambda: problems(world))
    message = room.envelope(9, room.person) | {"text": "a week later"}
    world.sim.updates.queue({"update_id": 3, "message": message})
    await until(lambda: "a week later" in room.text)


async def test_a_rival_poller_shows_in_health_until_it_is_gone(telegram):
    world = await telegram(polling=True)
    world.sim.updates.rival = True
    await asyncio.sleep(30)
    room, began = world.sim.room(), time.time()
    await world.sim.say(room, "hello")
    await asyncio.sleep(600)
    assert "another program polls" in problems(world)
    assert 5 < len([call for call in world.sim.calls if call.at > began]) < 60
    world.sim.updates.rival = False
    await until(lambda: "hello" in room.text)
    assert not problems(world)


async def test_polling_leaves_a_deployed_webhook_alone_and_says_so(telegram):
    world = await telegram(polling=True)
    world.sim.updates.url = "https://deployed.example/hook"
    await until(lambda: "--take-over" in problems(world))
    await asyncio.sleep(60)
    assert world.sim.updates.url == "https://deployed.example/hook"


async def test_polling_without_a_secret_opens_no_webhook(telegram):
    world = await telegram(polling=True)
    body = world.sim.write(world.sim.room(), "hi").body
    for headers in ({}, {"X-Telegram-Bot-Api-Secret-Token": ""}):
        assert (await world.sim.deliver(Delivery(body, headers))).status == 401
