import asyncio

from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import switched
from tests.support.agent import text
from tests.support.clock import until


async def test_an_answer_is_split_at_two_thousand_characters(start):
    world = await start("messenger")
    answer = "abcdefghi" * 500
    world.agent.will(text(answer))
    room = await world.ask()
    assert len(room.answers) == 3
    assert "".join(each.body for each in room.answers) == answer
    assert not world.sim.refusals


async def test_a_slow_run_gets_one_holding_message_within_thirty_seconds(start):
    world = await start("messenger")
    room = world.sim.room()
    world.agent.will(100, text("Done."))
    await world.sim.say(room, "think hard")
    await until(lambda: room.answers, 29)
    await asyncio.sleep(50)
    assert room.typing
    await world.settle()
    assert [each.text for each in room.answers][1:] == ["Done."]


async def test_a_lost_response_costs_one_duplicate_if_echoes_carry_no_metadata(start):
    world = await start(switched("messenger", returns_metadata=False))
    world.sim.faults.append(Fault("lost"))
    assert len((await world.ask()).answers) == 2


async def test_a_token_that_cannot_read_its_page_needs_the_pages_id(start, caplog):
    await start(switched("messenger", page_is_readable=False))
    await until(lambda: "set MESSENGER_PAGE_ID" in caplog.text)
    sim = switched("messenger", page_is_readable=False)
    world = await start(sim, MESSENGER_PAGE_ID=sim.account_id)
    sim.faults.append(Fault("outage"))
    assert (await world.ask("hi")).text == "You said: hi"
