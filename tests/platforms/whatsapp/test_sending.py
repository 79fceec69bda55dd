import asyncio
import time

import pytest

from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import HOUR, failures, sends, switched
from tests.support.agent import approval, text, tool
from tests.support.clock import leap, until


async def test_markdown_is_sent_in_whatsapps_own_markup(start):
    world = await start("whatsapp")
    world.agent.will(text("**Due** *today* ~~Friday~~, bay `K*`7"))
    [answer] = (await world.ask()).answers
    assert answer.body == "*Due* _today_ ~Friday~, bay `K*`7"
    assert "<b>Due</b> <i>today</i> <s>Friday</s>" in answer.html


async def test_only_the_answer_and_one_notice_are_sent(start):
    world = await start("whatsapp")
    thought = {"messageId": "r1"}
    world.agent.will(
        {"type": "REASONING_MESSAGE_START", "role": "reasoning", **thought},
        {"type": "REASONING_MESSAGE_CONTENT", "delta": "MARK-A", **thought},
        {"type": "REASONING_MESSAGE_END", **thought},
        tool("orders", result="MARK-B"),
        text("Checking your order."),
        {"type": "RUN_ERROR", "message": "Traceback: MARK-C"},
    )
    room = await world.ask()
    assert room.text.startswith("Checking your order.")
    assert room.text.count("Reference") == 1
    assert "MARK-" not in str(world.sim.calls)


async def test_an_answer_past_the_burst_stays_inside_the_pair_limit(start):
    world = await start("whatsapp")
    blocks = [f"{number:02}" + "x" * 4000 for number in range(48)]
    world.agent.will(text("\n\n".join(blocks)))
    room = await world.ask()
    assert [each.body for each in room.answers] == blocks
    assert not world.sim.refusals
    times = [call.at for call in sends(world.sim)]
    assert times[30] - times[0] < 5


async def test_a_hit_pair_limit_holds_up_nobody_else(start):
    world = await start("whatsapp")
    sim = world.sim
    slow, other = sim.room(), sim.room()
    sim.faults.append(Fault("throttle", times=3, when=lambda c: c.writes and c.room is slow))
    await sim.say(slow, "one")
    await until(lambda: sends(sim))
    await sim.say(other, "two")
    await until(lambda: other.answers, 2)
    await world.settle()
    assert slow.text == "You said: one"


@pytest.mark.parametrize("typing_renews", [True, False])
async def test_typing_is_shown_again_during_a_long_run(start, typing_renews):
    world = await start(switched("whatsapp", typing_renews=typing_renews))
    room = world.sim.room()
    world.agent.will(90, text("Done."))
    await world.sim.say(room, "think hard")
    await asyncio.sleep(50)
    assert room.typing
    await world.settle()
    assert room.text == "Done."


async def test_a_send_that_fails_later_is_recorded_with_its_code_and_not_repeated(start):
    world = await start("whatsapp")
    world.sim.failures = [131047]
    await world.ask()
    [status] = await until(lambda: world.sim.reported)
    await world.sim.deliver(status)
    await world.settle()
    [failure] = failures(world)
    assert "131047" in failure
    assert (len(sends(world.sim)), len(world.agent.runs)) == (1, 1)


@pytest.mark.parametrize("template", ["follow_up", "misspelt"])
async def test_answers_past_the_window_send_the_template_once(start, template):
    world = await start("whatsapp", WHATSAPP_TEMPLATE=template)
    sim, room = world.sim, world.sim.room()
    late = [sim.write(room, "one"), sim.write(room, "two")]
    await leap(25 * HOUR)
    for delivery in late:
        await sim.deliver(delivery)
        await world.settle()
    assert {call.arguments["type"] for call in sends(sim)} == {"template"}
    assert len(room.answers) == (template == "follow_up")
    assert len(failures(world)) == 2
    assert ("WHATSAPP_TEMPLATE" in failures(world)[0]) == (template == "misspelt")


@pytest.mark.parametrize("at_once", [True, False])
async def test_a_window_that_only_meta_knows_to_be_closed_is_recorded(start, at_once):
    sim = switched("whatsapp", refuses_late_at_once=at_once)
    world = await start(sim, WHATSAPP_TEMPLATE="follow_up")
    room = sim.room()
    delivery = sim.write(room, "hi")
    sim.heard_at[room.id] = time.time() - 25 * HOUR
    await sim.deliver(delivery)
    [failure] = await until(lambda: failures(world))
    assert "131047" in failure
    assert len(room.answers) == at_once


@pytest.mark.parametrize("path", ["a_b_/*.tmp* ``` ~x~", "*a* _b_ ``` " * 70])
async def test_a_prompt_shows_a_tools_arguments_as_they_are(start, path):
    world = await start("whatsapp")
    world.agent.will(approval("delete_old_files", {"path": path}))
    room = await world.ask()
    assert path in room.text
    assert "delete_old_files" in room.text
    assert [button.label for button in room.answers[-1].buttons] == ["Approve", "Deny"]
    assert not world.sim.refusals
