import pytest

from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import sends
from tests.support.agent import approval, text
from tests.support.clock import until
from tests.support.prompts import approved, choose, labels


async def test_a_short_answer_and_its_prompt_are_one_message(start):
    world = await start("whatsapp")
    world.agent.will(text("I found **three** files."), approval())
    room = await world.ask()
    [message] = room.answers
    assert message.body.startswith("I found *three* files.\n\n*Approval needed")
    await choose(world, room, "Approve")
    assert approved(world.agent.runs[1]) == [True]


@pytest.mark.parametrize(("words", "faults"), [(200, []), (3, [Fault("too_long")])])
async def test_they_go_apart_if_they_do_not_fit_together(start, words, faults):
    world, answer = await start("whatsapp"), " ".join(["word"] * words)
    world.sim.faults += faults
    world.agent.will(text(answer), approval())
    first, prompt = (await world.ask()).answers
    assert (first.text, labels(prompt)) == (answer, ["Approve", "Deny"])
    assert "word" not in prompt.text


async def test_a_restart_under_their_send_repeats_neither(start):
    world = await start("whatsapp", THREADLINE_GRACE_SECONDS="0")
    world.sim.faults.append(Fault("slow", seconds=20))
    world.agent.will(text("I found three files."), approval())
    room = world.sim.room()
    await world.sim.say(room, "clean up")
    await until(lambda: room.answers)
    await world.restart()
    await world.settle()
    assert len(sends(world.sim)) == 1


async def test_once_refused_together_they_stay_apart_after_a_restart(start):
    world = await start("whatsapp", THREADLINE_GRACE_SECONDS="0")
    world.sim.faults += [Fault("too_long"), Fault("slow", seconds=20)]
    world.agent.will(text("I found three files."), approval())
    room = world.sim.room()
    await world.sim.say(room, "clean up")
    await until(lambda: room.answers)
    await world.restart()
    await world.settle()
    assert room.text.count("I found three files.") == 1
    assert labels(room.answers[-1]) == ["Approve", "Deny"]
