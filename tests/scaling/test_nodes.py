"""Several nodes on one database, with no broker."""

import asyncio
import time

import pytest

from gateway.queue.job import Handler
from gateway.simulators import simulator_for
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from gateway.store.jobs import NewJob
from gateway.store.leases import LeaseLost
from tests.scaling.support import Poisoned, cut_off, route_to
from tests.support.agent import approval, text
from tests.support.clock import until
from tests.support.prompts import approved, prompt_in
from tests.support.samples import numbered, numbered_in


async def test_an_ingress_stores_and_a_worker_answers(start, join, shared):
    ingress = await start("slack", THREADLINE_ROLE="ingress", **shared)
    room, picture = ingress.sim.room(), Upload("a.png", "image/png", b"\x89PNG\0" * 50)
    assert (await ingress.sim.say(room, "look", files=[picture])).status == 200
    await asyncio.sleep(3)
    assert not ingress.agent.runs
    first = await join(ingress, THREADLINE_ROLE="worker")
    await ingress.settle()
    await first.stop()
    await join(ingress, THREADLINE_ROLE="worker")
    route_to(ingress)
    await ingress.sim.say(room, "and now?")
    await until(lambda: "and now?" in room.text)
    asked, again = ingress.agent.runs
    assert asked.media and again["messages"][0] == asked["messages"][0]
    assert not ingress.folder.exists()


async def test_a_conversation_keeps_its_order_whichever_node_takes_each_message(
    start, join, shared
):
    nodes = [world := await start("slack", **shared), await join(world)]
    world.agent.script = lambda run: [1.3, *text(run.text)]
    room, words = world.sim.room(), numbered(8).split()
    for place, word in enumerate(words):
        route_to(nodes[place % 2])
        await world.sim.say(room, word)
        await asyncio.sleep(0.5)
    await until(lambda: words[-1] in room.text)
    assert numbered_in(room.text) == words


async def test_a_stop_and_a_click_reach_the_conversation_from_another_node(start, join, shared):
    world = await start("slack", **shared)
    world.agent.will(text(numbered(300), pause=1))
    world.agent.will(approval())
    await world.sim.say(room := world.sim.room(), "go")
    await until(lambda: room.text)
    await join(world, THREADLINE_ROLE="ingress")
    await world.sim.press_stop(room)
    await until(lambda: world.agent.runs[0].ended, 1)
    await world.sim.say(room, "delete them")
    await until(lambda: any(message.buttons for message in room.answers))
    await asyncio.sleep(1)
    await world.sim.press(room, prompt_in(room), "Approve")
    await until(lambda: len(world.agent.runs) == 3)
    assert approved(world.agent.runs[2]) == [True]


async def test_a_stop_reaches_a_run_on_a_node_that_does_not_handle_it(start, join, shared):
    world = await start("slack", **shared)
    world.agent.will(text(numbered(300), pause=1))
    await world.sim.say(room := world.sim.room(), "go")
    await until(lambda: room.text)
    await join(world)
    await world.sim.press_stop(room)
    await until(lambda: world.agent.runs[0].ended, 1)


async def test_a_demanded_wait_stops_the_other_nodes_too(start, join, shared):
    world = await start("webex", **shared)
    world.sim.faults.append(Fault("throttle", seconds=8))
    await world.sim.say(world.sim.room(), "one")
    throttled = await until(lambda: next((c for c in world.sim.calls if c.fault), None))
    await join(world)
    await asyncio.sleep(0.5)
    await world.sim.say(room := world.sim.room(), "two")
    await until(lambda: room.text)
    assert not [c for c in world.sim.calls if c.writes and 0 < c.at - throttled.at < 8]


async def test_a_quota_holds_for_all_nodes_together(start, join, shared):
    nodes = [world := await start("telegram", **shared), await join(world), await join(world)]
    rooms = [world.sim.room() for _ in range(48)]
    for place, node in enumerate(nodes):
        route_to(node)
        await asyncio.gather(*(world.sim.say(room, "hi") for room in rooms[place::3]))
    await until(lambda: all(room.text == "You said: hi" for room in rooms))
    await world.settle()
    assert not world.sim.refusals


async def test_a_node_that_has_lost_its_claim_is_replaced_and_writes_nothing(start, join, shared):
    lost = await start("slack", **shared)
    lost.agent.will(text(numbered(300, start=1000), pause=0.3))
    lost.agent.will(text(numbered(20), pause=0.3))
    await lost.sim.say(room := lost.sim.room(), "go")
    await until(lambda: room.text)
    other = await join(lost)
    with cut_off(lost):
        await until(lambda: len(lost.agent.runs) == 2, 20)
        await asyncio.sleep(1)
    await until(lambda: lost.agent.runs[0].ended, 2)
    await other.settle()
    await lost.settle()
    assert [numbered_in(message.text) for message in room.answers] == [numbered(20).split()]
    assert not lost.sim.refusals
    assert await other.count("turns") == 1


async def test_a_call_that_outlives_its_lease_is_broken_off(start, shared):
    world = await start("slack", **shared)
    leases, reached = world.gateway.workers.leases, []

    async def call():
        with leases.holding("lane") as lease:
            await world.gateway.database.run(lease.take)
            with cut_off(world):
                async with lease.calling():
                    await asyncio.sleep(11)
                    reached.append(time.time())

    with pytest.raises(LeaseLost):
        await asyncio.create_task(call())
    assert not reached


async def test_an_outage_of_the_database_interrupts_no_run(start, join, shared):
    world = await start("slack", **shared)
    world.agent.will(text(numbered(50), pause=0.5))
    await world.sim.say(room := world.sim.room(), "go")
    await until(lambda: room.text)
    other = await join(world)
    with cut_off(world):
        with cut_off(other):
            await asyncio.sleep(15)
        await asyncio.sleep(2)
    await world.settle()
    assert numbered_in(room.text) == numbered(50).split()
    assert len(world.agent.runs) == 1


async def test_an_outage_of_the_database_costs_a_job_no_attempt(start, shared):
    world, attempts = await start("slack", **shared), []

    class Reading(Handler):
        async def handle(self, job):
            attempts.append(job.attempts)
            await asyncio.sleep(1)
            await world.gateway.accounts["slack"].recall("anything")

    world.gateway.workers.handlers["reading"] = Reading()
    await world.gateway.workers.add(NewJob("slack", "key", "lane", "reading", ""))
    await until(lambda: attempts)
    with cut_off(world):
        await asyncio.sleep(3)
    await world.settle()
    assert attempts == [1]


async def test_one_node_polls_and_another_takes_its_place(start, join, shared):
    simulator = simulator_for("telegram")
    simulator.polling = True
    world = await start(simulator, **shared)
    await asyncio.sleep(1)
    await join(world)
    await simulator.say(room := simulator.room(), "one")
    await until(lambda: "one" in room.text)
    await asyncio.sleep(5)
    assert not simulator.refusals
    await world.stop()
    await simulator.say(room, "two")
    await until(lambda: "two" in room.text, 5)


async def test_a_draining_node_finishes_its_reply_and_hands_over_the_rest(start, join, shared):
    world = await start("slack", **shared)
    world.agent.will(text(numbered(20), pause=0.3))
    await world.sim.say(room := world.sim.room(), "first")
    await until(lambda: room.text)
    # Only now, since any node may win a new conversation.
    other = await join(world)
    route_to(world)
    stopping = asyncio.create_task(world.stop())
    await asyncio.sleep(0.1)
    await world.sim.say(room, "second")
    await world.sim.say(fresh := world.sim.room(), "elsewhere")
    await until(lambda: fresh.text, 2)
    await stopping
    await until(lambda: "second" in room.text, 2)
    await other.settle()
    assert numbered_in(room.text) == numbered(20).split()
    assert len(world.agent.runs) == 3


async def test_nodes_share_one_count_of_attempts(start, join, shared):
    world = await start("slack", **shared)
    world.gateway.workers.handlers["poison"] = poisoned = Poisoned()
    await world.gateway.workers.add(NewJob("slack", "key", "lane", "poison", ""))
    await until(lambda: poisoned.seen)
    other = await join(world)
    other.gateway.workers.handlers["poison"] = poisoned
    await until(lambda: poisoned.seen == [1, 2])
    with cut_off(world):
        await until(lambda: "sorry" in poisoned.seen)
        await asyncio.sleep(1)
    assert poisoned.seen == [1, 2, 3, "sorry"]
    assert await other.count("jobs WHERE state = 'failed'") == 1


async def test_a_full_node_leaves_work_to_the_others_in_order(start, join, shared):
    world = await start("slack", THREADLINE_MAX_RUNS="1", **shared)
    await join(world)
    route_to(world)
    world.agent.script = lambda run: [5, *text("done")]
    rooms = [world.sim.room() for _ in range(4)]
    for number, room in enumerate([*rooms, rooms[0]]):
        await world.sim.say(room, str(number))
        await asyncio.sleep(0.5)
    assert len(world.agent.runs) == 2
    await until(lambda: len(world.agent.runs) == 5)
    assert [run.text for run in world.agent.runs] == list("01234")
