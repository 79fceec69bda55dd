import asyncio
import itertools

import pytest

from gateway.simulators.simulator import Fault
from gateway.simulators.teams import TeamsSimulator
from tests.support.agent import text, tool
from tests.support.clock import until

WORDS = " ".join(f"word{number}" for number in range(12))


def stream_calls(sim, kind=None):
    calls = sim.calls_to("stream")
    return [c for c in calls if kind in (None, c.arguments["entities"][0]["streamType"])]


async def test_a_personal_chat_streams_one_message_with_the_ai_label(start):
    world = await start("teams")
    world.agent.will(text(WORDS, pause=0.5))
    room = await world.ask()
    (message,) = room.answers
    assert (message.text, message.streaming, message.edits) == (WORDS, False, 0)
    assert len(message.versions) > 2 and not world.sim.refusals
    (final,) = stream_calls(world.sim, "final")
    assert final.arguments["entities"][1]["additionalType"] == ["AIGeneratedContent"]


@pytest.mark.parametrize("hasty_stream_status", [403, 429])
async def test_a_burst_of_steps_is_paced_and_outdated_ones_are_skipped(start, hasty_stream_status):
    world = await start("teams")
    world.sim.hasty_stream_status = hasty_stream_status
    steps = [tool(f"step_{number}", seconds=0.03) for number in range(10)]
    world.agent.will(*steps, 2, text(WORDS, pause=0.1))
    room = await world.ask()
    calls = stream_calls(world.sim)
    assert all(b.at - a.at >= 1 for a, b in itertools.pairwise(calls))
    statuses = [call.arguments["text"] for call in stream_calls(world.sim, "informative")]
    assert list(dict.fromkeys(statuses)) == ["Using step_0…", "Used step_9"]
    assert room.text == WORDS and not world.sim.refusals


async def test_a_stream_that_showed_only_steps_is_closed(start):
    world = await start("teams")
    world.agent.will(tool("search", seconds=5))
    room = await world.ask()
    assert room.answers and not any(each.streaming for each in room.answers)
    assert not world.sim.refusals


@pytest.mark.parametrize(("stream_seconds", "edited"), [(120, True), (600, False)])
async def test_a_run_that_outlasts_the_stream_goes_on_in_the_same_message(
    start, stream_seconds, edited
):
    world = await start("teams")
    world.sim.stream_seconds = stream_seconds
    answer = " ".join(f"Sentence-{number:02}." for number in range(30))
    world.agent.will(text(answer, pause=10))
    (message,) = (await world.ask()).answers
    assert (message.text, message.streaming, bool(message.edits)) == (answer, False, edited)


@pytest.mark.parametrize("edits_count", [True, False])
async def test_a_tenant_without_streaming_gets_edits(start, edits_count):
    world = await start("teams")
    world.sim.streaming, world.sim.edits_count = False, edits_count
    world.agent.will(text(WORDS, pause=1))
    (message,) = (await world.ask()).answers
    assert message.text == WORDS and message.edits > 1
    assert len(world.sim.refusals) == 1


@pytest.mark.parametrize(
    ("setting", "rolled_out", "streamed", "refusals"),
    [(None, True, False, 0), ("true", True, True, 0), ("true", False, False, 1)],
)
async def test_groups_stream_only_where_asked_and_allowed(
    start, setting, rolled_out, streamed, refusals
):
    world = await start("teams", TEAMS_GROUP_STREAMING=setting)
    world.sim.group_streaming = rolled_out
    world.agent.will(text(WORDS, pause=0.5))
    (message,) = (await world.ask("hi", world.sim.room(group=True))).answers
    assert (message.text, not message.edits, len(world.sim.refusals)) == (WORDS, streamed, refusals)


async def test_the_stop_button_ends_a_silent_run_and_keeps_the_text(start):
    world = await start("teams")
    sim, room = world.sim, world.sim.room()
    world.agent.will(text("So far so good. "), 200, text("Too late."))
    await sim.say(room, "hi")
    await until(lambda: "good" in room.text)
    await sim.press_stop(room)
    await until(lambda: world.agent.runs[0].ended, 1.2)
    await world.settle()
    assert "So far so good" in room.text and "Too late" not in room.text
    assert len(sim.refusals) == 1


async def test_nothing_goes_to_a_chat_during_its_demanded_wait(start):
    world = await start("teams")
    world.agent.will(text(WORDS, pause=0.3))
    world.sim.faults.append(Fault("throttle", seconds=40))
    room = await world.ask()
    refused = next(call for call in world.sim.calls if call.fault)
    later = world.sim.calls[world.sim.calls.index(refused) + 1 :]
    assert min(call.at for call in later) >= refused.at + 40 and room.text == WORDS


async def test_a_final_step_whose_response_is_lost_shows_once(start):
    world = await start("teams")
    final = lambda call: call.name == "stream" and call.arguments["type"] == "message"  # noqa: E731
    world.sim.faults.append(Fault("lost", when=final))
    world.agent.will(text(WORDS, pause=0.3))
    room = await world.ask()
    assert [(each.text, each.streaming) for each in room.answers] == [(WORDS, False)]


async def test_a_restart_closes_the_open_stream(start):
    world = await start("teams", THREADLINE_GRACE_SECONDS="0")
    room = world.sim.room()
    world.agent.script = lambda run: text(WORDS, pause=1)
    await world.sim.say(room, "hi")
    await until(lambda: "word3" in room.text)
    await world.stop()
    await asyncio.sleep(2)
    await world.start()
    await world.settle()
    assert [(each.text, each.streaming) for each in room.answers] == [(WORDS, False)]


@pytest.mark.parametrize("max_bytes", [40_000, 100_000])
async def test_a_long_answer_fits_either_documented_size(start, max_bytes):
    world = await start("teams")
    world.sim.max_bytes = max_bytes
    answer = "\n\n".join(f"{number} " + "🦜" * 200 for number in range(70))
    world.agent.will(text(answer, size=3000, pause=1))
    room = await world.ask()
    assert room.text.split() == answer.split() and not world.sim.refusals


@pytest.mark.parametrize("single_tenant", [True, False])
async def test_a_refused_token_is_replaced_once(start, single_tenant):
    sim = TeamsSimulator()
    sim.single_tenant = single_tenant
    world = await start(sim)
    await world.ask()
    sim.login.revoke_tokens()
    assert (await world.ask("again")).text == "You said: again"
    assert sum(call.name == "token" for call in sim.calls) == 2


async def test_a_second_401_shows_in_health_until_the_answer_gets_through(start, caplog):
    world = await start("teams")
    room = world.sim.room()
    world.sim.faults.append(Fault("revoked", times=2))
    await world.ask("hi", room)
    assert "teams is failing" in caplog.text and "credentials are refused" in caplog.text
    assert room.text == "You said: hi"
