import pytest

from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import sends, switched
from tests.support.agent import text


@pytest.mark.parametrize("facebook_login", [False, True])
async def test_an_answer_is_split_at_a_thousand_bytes_with_either_login(start, facebook_login):
    world = await start(switched("instagram", facebook_login=facebook_login))
    world.agent.will(text("ñ" * 900))
    room = await world.ask()
    assert len(room.answers) == 2
    assert "".join(each.body for each in room.answers) == "ñ" * 900
    assert not world.sim.refusals


async def test_a_given_account_id_is_not_asked_for(start):
    sim = switched("instagram")
    world = await start(sim, INSTAGRAM_ACCOUNT_ID=sim.account_id)
    assert (await world.ask("hi")).text == "You said: hi"
    assert "GET me" not in [call.name for call in sim.calls]


async def test_the_echo_of_an_earlier_part_with_the_same_words_vouches_for_no_other(start):
    world = await start("instagram")
    sim = world.sim
    sim.faults.append(Fault("hang", when=lambda call: call.writes and len(sends(sim)) == 2))
    world.agent.will(text("ñ" * 1500))
    room = await world.ask()
    assert "".join(each.body for each in room.answers) == "ñ" * 1500
