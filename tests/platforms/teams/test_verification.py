import asyncio
import copy
import json
import random

import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Delivery, Fault
from gateway.simulators.teams import TeamsSimulator
from tests.support.clock import leap


def key_fetches(sim):
    return sum(call.name == "keys" for call in sim.calls)


async def test_only_a_token_from_teams_for_this_bot_and_host_is_taken(start):
    world = await start("teams")
    sim, room = world.sim, world.sim.room()
    activity, claims, token = (
        sim.activity(room, text="hi"),
        sim.login.claims(),
        sim.login.issuer.token,
    )
    calls = {
        "no token": Delivery(json.dumps(activity).encode(), {"Content-Type": "application/json"}),
        "not a token": sim.signed(activity, "grüß.dich.x"),
        "another key": sim.signed(activity, token(claims, forged=True)),
        "an unknown key": sim.signed(activity, token(claims, kid="nobody")),
        "expired": sim.signed(activity, token(claims, expired=True)),
        "no expiry": sim.signed(activity, token(claims | {"exp": None})),
        "another audience": sim.signed(activity, token(claims | {"aud": "another-app"})),
        "another issuer": sim.signed(activity, token(claims | {"iss": "https://alder.example"})),
        "another host": sim.signed(activity | {"serviceUrl": f"{sim.url}/elsewhere/"}),
        "no host": sim.signed(
            activity | {"serviceUrl": None}, token(claims | {"serviceurl": None})
        ),
        "another channel": sim.signed(activity | {"channelId": "webchat"}),
    }
    statuses = {name: (await sim.deliver(call)).status for name, call in calls.items()}
    await world.settle()
    assert statuses == dict.fromkeys(calls, 401)
    assert not world.agent.runs and not room.answers


async def test_a_key_that_is_not_endorsed_for_teams_is_refused(start):
    sim = TeamsSimulator()
    sim.login.issuer.key_fields = {"endorsements": ["webchat"]}
    await start(sim)
    assert (await sim.say(sim.room(), "hi")).status == 401


async def test_a_rotated_key_is_taken_at_once(start):
    world = await start("teams")
    await world.ask()
    world.sim.login.rotate_key()
    assert "You said: again" in (await world.ask("again")).text


async def test_a_withdrawn_key_is_refused_within_a_day(start):
    world = await start("teams")
    sim = world.sim
    await world.ask()
    old = sim.write(sim.room(), "hi")
    sim.login.rotate_key(keep_old=False)
    await leap(25 * 3600)
    assert (await sim.deliver(old)).status == 401


async def test_unknown_keys_cannot_make_it_fetch_for_every_call(start):
    world = await start("teams")
    sim, room = world.sim, await world.ask()
    before = key_fetches(sim)
    tokens = [sim.login.issuer.token(sim.login.claims(), kid=f"k{n}") for n in range(10)]
    await asyncio.gather(*(sim.deliver(sim.signed(sim.activity(room), each)) for each in tokens))
    assert key_fetches(sim) == before + 1


async def test_while_keys_cannot_be_fetched_known_ones_work_and_new_ones_get_503(start):
    world = await start("teams")
    sim = world.sim
    await world.ask()
    sim.faults.append(Fault("outage", times=float("inf"), when=lambda call: call.name == "keys"))
    await leap(25 * 3600)
    assert (await sim.say(sim.room(), "hi")).status == 200
    sim.login.rotate_key()
    delivery = await sim.say(sim.room(), "hi")
    assert delivery.status == 503
    sim.faults.clear()
    await asyncio.sleep(11)
    assert (await sim.deliver(delivery)).status == 200


def paths(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield (*path, key)
        if isinstance(member, dict | list):
            yield from paths(member, (*path, key))


@pytest.mark.parametrize("kind", ["message", "submit", "execute", "consent"])
async def test_a_mangled_activity_never_gives_a_server_error(start, caplog, kind):
    world = await start("teams")
    sim, chance = world.sim, random.Random(7)
    sim.quotas, room = False, sim.room(group=kind == "message")
    data = {"threadline_token": "t", "name": "x"}
    if kind == "message":
        files = [Upload("a.png", "image/png", b"\x89PNG"), Upload("b.txt", "text/plain", b"b")]
        activity = json.loads(sim.write(room, "hi", files=files).body)
    elif kind == "submit":
        activity = sim.activity(room, value=data)
    elif kind == "execute":
        value = {"action": {"data": data}}
        activity = sim.activity(room, type="invoke", name="adaptiveCard/action", value=value)
    else:
        value = {"action": "accept", "context": {"offer": "x"}, "uploadInfo": {"uploadUrl": "x"}}
        activity = sim.activity(room, type="invoke", name="fileConsent/invoke", value=value)
    junk = [None, 7, -1.5, True, "", "x", [], [None], {}, {"id": []}]
    for *parents, key in paths(activity):
        part = mangled = copy.deepcopy(activity) | {"id": sim.new_id()}
        for parent in parents:
            part = part[parent]
        part[key] = chance.choice(junk)
        expected = (401,) if key in ("serviceUrl", "channelId") else (200, 400)
        assert (await sim.deliver(sim.signed(mangled))).status in expected, (parents, key)
    await world.settle()
    assert not [record for record in caplog.records if record.exc_info]
