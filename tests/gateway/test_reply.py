"""The reply engine's pace, its budgets and its tool progress."""

import asyncio
import random
import time

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import text, tool
from tests.support.samples import long_answer, numbered, numbered_in


@pytest.mark.parametrize("group", [False, True], ids=["direct", "channel"])
async def test_forty_people_in_five_seconds_fit_in_slacks_quotas(start, group):
    world = await start("slack")
    world.sim.latency = 0.05
    world.agent.script = lambda run: text(numbered(400), pause=0.025)
    asked = {}
    for _ in range(40):
        room = world.sim.room(world.sim.person("Ilka"), group=group)
        await world.sim.say(room, "go")
        asked[room] = time.time()
        await asyncio.sleep(5 / 40)
    await world.settle()
    assert not world.sim.refusals
    assert all(numbered_in(room.text) == numbered(400).split() for room in asked)
    late = [room for room, at in asked.items() if room.answers[-1].versions[-1][0] > at + 10 + 3]
    assert len(late) <= 2


async def test_a_budget_holds_across_a_restart(start):
    world = await start("slack")
    world.agent.script = lambda run: text("one two three", pause=0.5)
    for _ in range(2):
        rooms = [world.sim.room() for _ in range(18)]
        await asyncio.gather(*(world.sim.say(room, "go") for room in rooms))
        await world.settle()
        assert {room.text for room in rooms} == {"one two three"}
        await world.restart()
    assert not world.sim.refusals


async def test_a_demanded_wait_holds_across_a_restart(start):
    world = await start("telegram", THREADLINE_GRACE_SECONDS="0")
    world.sim.faults.append(Fault("throttle", seconds=100))
    room = world.sim.room()
    await world.sim.say(room, "hello")
    await asyncio.sleep(5)
    await world.restart()
    await asyncio.sleep(90)
    assert not [message for message in room.answers if not message.streaming]
    await world.settle()
    assert room.text == "You said: hello"


async def test_the_first_word_is_sent_without_waiting_for_more(start):
    world = await start("slack")
    world.agent.will(text("Hello world", pause=5))
    room = world.sim.room()
    await world.sim.say(room, "go")
    await asyncio.sleep(0.1)
    assert room.text == "Hello"


@pytest.mark.parametrize("silent_after", ["A sentence. ", "| a | b", "see [this", "```py\nx = "])
async def test_a_stream_that_falls_silent_is_closed_before_slack_ends_it(start, silent_after):
    world = await start("slack", THREADLINE_MAX_SILENCE_SECONDS="1000")
    steps = list(text(""))
    message = {"type": "TEXT_MESSAGE_CONTENT", "messageId": steps[0]["messageId"]}
    early, late = {**message, "delta": f"w1x\n\n{silent_after}"}, {**message, "delta": " w2x"}
    world.agent.will(steps[0], early, 400, late, steps[-1])
    room = await world.ask()
    assert numbered_in(room.text) == ["w1x", "w2x"]
    assert not world.sim.refusals


async def test_tool_details_are_shown_on_request_with_secrets_masked(start):
    world = await start("slack", THREADLINE_TOOL_PROGRESS="details")
    world.agent.will(
        tool("lookup", {"city": "Oslo", "password": "hunter22"}, "rain", seconds=2), 2, text("Wet.")
    )
    room = await world.ask()
    (task,) = room.answers[0].tasks.values()
    assert (task.title, task.status) == ("lookup", "done")
    assert task.details.count("Oslo") == 1
    assert "hunter22" not in task.details


async def test_a_tool_that_fails_is_shown_as_failed(start):
    world = await start("slack")
    world.agent.will(tool("lookup", result=None, seconds=2), {"type": "RUN_ERROR", "message": "x"})
    room = await world.ask()
    assert [task.status for task in room.answers[0].tasks.values()] == ["failed"]


@pytest.mark.parametrize("platform", ["slack", "teams", "telegram", "webex"])
@pytest.mark.parametrize("seed", range(4))
async def test_an_answer_stays_whole_through_any_run_of_refusals(start, platform, seed):
    chance = random.Random(seed)
    world = await start(platform)
    answer = long_answer(20_000)
    world.agent.will(text(answer, size=chance.randint(40, 400), pause=0.3))
    for kind, times in [("throttle", 5), ("outage", 5), ("too_long", 2), ("slow", 2)]:
        when = lambda call: call.writes and chance.random() < 0.15  # noqa: E731
        world.sim.faults.append(Fault(kind, times, chance.uniform(1, 20), when))
    room = await world.ask("go", world.sim.room(group=seed % 2 == 0))
    assert numbered_in(room.text) == numbered_in(answer)
    assert not any(message.streaming for message in room.answers)


async def test_a_reply_by_edits_has_slacks_stop_button_too(start):
    world = await start("slack")
    world.sim.can_stream = False
    world.agent.will(text(numbered(10), pause=2))
    room = world.sim.room()
    await world.sim.say(room, "go")
    await asyncio.sleep(5)
    assert room.typing
