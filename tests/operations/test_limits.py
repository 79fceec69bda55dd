"""Each limit, through a webhook. Those on bodies and attachments are with their own tests."""

import asyncio
import math
import time

import pytest

from gateway.settings import Settings
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from tests.support.agent import text
from tests.support.clock import leap, until

TOO_MANY = "Messages are coming faster"


async def seconds_to_answer(world, sim):
    room, asked = sim.room(sim.person("Oren")), time.time()
    await sim.say(room, "and me?")
    await until(lambda: room.text.endswith("and me?"))
    return time.time() - asked


def test_the_defaults_are_the_documented_ones():
    limits = {name: value for name, value in Settings() if name.startswith("max_")}
    documented = {
        "max_body_mib": 4,
        "max_attachment_mib": 20,
        "max_turn_attachments_mib": 50,
        "max_waiting": 100,
        "max_per_minute": 60,
        "max_runs": 500,
        "max_run_seconds": 1800,
        "max_silence_seconds": 300,
        "max_event_mib": 64,
        "max_answer_characters": 500_000,
        "max_history_turns": 50,
        "max_history_mib": 50,
    }
    assert documented.items() <= limits.items()


async def test_a_flooding_sender_gets_one_notice_and_starves_nobody(start):
    world = await start("slack")
    room = world.sim.room()
    for number in range(90):
        assert (await world.sim.say(room, f"m{number}x")).status == 200
    assert await seconds_to_answer(world, world.sim) < 1
    await world.settle()
    heard = " ".join(run.text for run in world.agent.runs if "and me" not in run.text).split()
    assert heard == [f"m{number}x" for number in range(60)]
    assert room.text.count(TOO_MANY) == 1
    await asyncio.sleep(60)
    assert "You said: later" in (await world.ask("later", room)).text


async def test_a_sender_who_floods_many_threads_is_told_once_and_starves_nobody(start):
    world = await start("slack")
    rooms = [world.sim.room(world.sim.people[0], group=True) for _ in range(70)]
    for room in rooms:
        await world.sim.say(room, "again")
    assert await seconds_to_answer(world, world.sim) < 5
    await world.settle()
    assert len(world.agent.runs) == 61
    assert sum(room.text.count(TOO_MANY) for room in rooms) == 1


async def test_a_conversation_holds_a_hundred_waiting_messages(start):
    world = await start("telegram", THREADLINE_MAX_PER_MINUTE="1000")
    world.agent.will(20)
    room = world.sim.room()
    await world.sim.say(room, "slow")
    await until(lambda: world.agent.runs)
    for number in range(105):
        await world.sim.say(room, f"m{number}x")
    await world.settle()
    heard = " ".join(run.text for run in world.agent.runs[1:]).split()
    assert heard == [f"m{number}x" for number in range(100)]
    assert room.text.count(TOO_MANY) == 1


async def test_runs_past_the_limit_wait_in_the_order_that_they_came(start):
    world = await start("telegram", THREADLINE_MAX_RUNS="2")
    world.agent.script = lambda run: [10, *text("Done.")]
    rooms = [world.sim.room() for _ in range(5)]
    for number, room in enumerate([*rooms, rooms[0]]):
        await world.sim.say(room, str(number))
        await asyncio.sleep(0.5)
    assert len(world.agent.runs) == 2
    await world.settle()
    assert [run.text for run in world.agent.runs] == list("012345")
    assert all("Done." in room.text for room in rooms)


@pytest.mark.parametrize(
    ("setting", "steps", "notice"),
    [
        ({"MAX_RUN_SECONDS": "30"}, lambda: text("word " * 100, pause=5), "took too long"),
        ({}, lambda: [*text("Begun."), 301, *text("Late.")], "took too long"),
        ({"MAX_EVENT_MIB": "0.01"}, lambda: text("x" * 20_000), "too large"),
        ({"MAX_ANSWER_CHARACTERS": "100"}, lambda: text("word " * 100), "too large"),
    ],
    ids=["time", "silence", "event", "answer"],
)
async def test_a_run_past_a_limit_is_cancelled_with_a_notice(start, setting, steps, notice):
    world = await start("telegram", **{f"THREADLINE_{name}": v for name, v in setting.items()})
    world.agent.will(steps())
    room = await world.ask()
    assert room.text.count(notice) == 1
    assert len(room.text) < 250
    assert [run.ended for run in world.agent.runs] == [True]
    assert "You said: next" in (await world.ask("next", room)).text


@pytest.mark.parametrize("limit", [{"TURNS": "2"}, {"MIB": "0.1"}], ids=["turns", "size"])
async def test_whole_old_turns_are_left_out_of_the_history(start, limit):
    world = await start("telegram", **{f"THREADLINE_MAX_HISTORY_{n}": v for n, v in limit.items()})
    room, file = world.sim.room(), Upload("a.pdf", "application/pdf", b"%PDF" * 10_000)
    for number in range(5):
        await world.ask(f"turn{number}", room, files=[file])
    sent = str(world.agent.runs[-1]["messages"])
    assert [sent.count(f"turn{number}") for number in range(5)] == [0, 0, 2, 2, 1]


async def test_a_slow_chat_holds_up_no_other_and_no_place_for_a_run(start):
    world = await start("telegram", THREADLINE_MAX_RUNS="1")
    slow = world.sim.room()
    world.sim.faults.append(Fault("slow", math.inf, 25, when=lambda call: call.room is slow))
    await world.sim.say(slow, "hello")
    await asyncio.sleep(1)
    assert await seconds_to_answer(world, world.sim) < 1
    await world.settle()
    assert slow.text == "You said: hello"


@pytest.mark.parametrize("kind", ["throttle", "revoked", "outage", "hang"])
async def test_an_hours_trouble_holds_up_only_its_own_account(start, call, kind):
    world = await start("webex", "telegram", THREADLINE_MAX_RUNS="1")
    world.agent.will(2, text("Worth the wait."))
    room = world.sim.room()
    await world.sim.say(room, "hello")
    await asyncio.sleep(1)
    world.sim.faults.append(Fault(kind, math.inf, 3600, when=lambda call: True))
    for _ in range(2):
        await asyncio.sleep(70)
        assert await seconds_to_answer(world, world.sims["telegram"]) < 1
        assert await call(world, "/readyz") == (200, "ok")
        await leap(1700)
    world.sim.faults.clear()
    assert not room.answers
    await world.settle()
    assert room.text == "Worth the wait."
    assert len(world.agent.runs) == 3
