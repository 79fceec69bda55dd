import time

import pytest

from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import HOUR, sends, stored, switched
from tests.support.agent import text
from tests.support.clock import leap, until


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


async def test_the_token_is_renewed_and_outlives_the_configured_one(start, caplog):
    world = await start("instagram")
    sim = world.sim
    await until(lambda: stored(world, "SELECT value FROM memory WHERE key = 'renewed token'"))
    await leap(59 * 24 * HOUR)
    await until(lambda: len(sim.issued_at) == 3)
    await world.settle()
    await leap(2 * 24 * HOUR)
    await world.restart()
    assert (await world.ask("hi")).text == "You said: hi"
    assert [sim.accepts(token) for token in sim.issued_at] == [False, False, True]
    assert "access-token" not in f"{stored(world, 'SELECT value FROM memory')} {caplog.text}"


async def test_a_newly_configured_token_replaces_the_renewed_one(start):
    world = await start("instagram")
    await until(lambda: len(world.sim.issued_at) == 2)
    await world.stop()
    world.sim.token, world.sim.issued_at = "another", {"another": time.time()}
    await world.start()
    assert (await world.ask("hi")).text == "You said: hi"


async def test_a_refused_renewal_is_logged_and_tried_again(start, caplog):
    sim = switched("instagram")
    sim.issued_at[sim.token] = time.time()
    world = await start(sim)
    assert (await world.ask("hi")).text == "You said: hi"
    assert "replace INSTAGRAM_ACCESS_TOKEN" in caplog.text
    await leap(25 * HOUR)
    await until(lambda: len(sim.issued_at) == 2)
