import copy
import json
import random

import aiohttp
import pytest

from gateway.accounts import Account
from gateway.errors import ConfigError
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Delivery
from tests.platforms.meta.support import ALL, PNG, entry_of, sends, stored, switched, text_item
from tests.support.clock import until

everywhere = pytest.mark.parametrize("platform", ALL)


@everywhere
async def test_the_handshake_returns_the_challenge_only_for_the_verify_token(start, platform):
    sim = (await start(platform)).sim

    async def shake(token, mode="subscribe"):
        query = {"hub.mode": mode, "hub.verify_token": token, "hub.challenge": "<b>1158</b>"}
        async with aiohttp.ClientSession() as http, http.get(sim.webhook_url, params=query) as got:
            return got.status, got.content_type, await got.text()

    assert await shake(sim.verify_token) == (200, "text/plain", "<b>1158</b>")
    assert (await shake(sim.verify_token, "unsubscribe"))[0] == 400
    for wrong in ("", "guess", "ключ", sim.app.secret):
        status, _, body = await shake(wrong)
        assert status == 401
        assert "1158" not in body


@everywhere
async def test_a_call_without_the_signature_of_its_own_body_stores_nothing(start, platform):
    world = await start(platform)
    sim = world.sim
    real, other = sim.write(sim.room(), "hi"), sim.write(sim.room(), "ho")
    for forged in (
        Delivery(real.body, {}),
        Delivery(real.body, other.headers),
        Delivery(real.body, {"X-Hub-Signature-256": "sha256=ключ"}),
        sim.signed(real.body, sim.verify_token),
    ):
        assert (await sim.deliver(forged)).status == 401
    await world.settle()
    assert stored(world, "SELECT id FROM jobs") == []
    assert not sends(sim)


@pytest.mark.parametrize("secret", [None, " , "])
async def test_an_account_without_an_app_secret_does_not_start(start, secret):
    with pytest.raises(ConfigError, match="WHATSAPP_APP_SECRET"):
        await start("whatsapp", WHATSAPP_APP_SECRET=secret)


async def test_any_listed_secret_may_sign(start):
    world = await start(switched("instagram", signing_secret="the-instagram-app-secret"))
    assert (await world.ask("hi")).text == "You said: hi"


@everywhere
async def test_every_good_item_of_a_mixed_batch_is_answered(start, platform):
    world = await start(platform)
    sim = world.sim
    first, second = sim.room(), sim.room()
    if platform == "whatsapp":
        opening = sim.entry(
            statuses=[{"id": "wamid.OLD", "status": "read"}], messages=[text_item(sim, first, "hi")]
        )
    else:
        opening = sim.entry(sim.item(first, read={"watermark": 1}), text_item(sim, first, "hi"))
    malformed = [None, 7, {"id": [], "sender": "802", "message": 3}]
    batch = sim.batch(opening, "entry", entry_of(sim, *malformed, text_item(sim, second, "hello")))
    assert (await sim.deliver(batch)).status == 200
    await world.settle()
    assert (first.text, second.text) == ("You said: hi", "You said: hello")
    assert len(world.agent.runs) == 2


@everywhere
async def test_a_message_regrouped_into_another_batch_runs_once(start, platform):
    world = await start(platform)
    sim, room = world.sim, world.sim.room()
    one, two = text_item(sim, room, "one"), text_item(sim, room, "two")
    for items in ([one], [one, two]):
        await sim.deliver(sim.batch(entry_of(sim, *items)))
        await world.settle()
    assert [run.text for run in world.agent.runs] == ["one", "two"]


@everywhere
async def test_items_for_another_number_or_page_are_ignored(start, platform):
    world = await start(platform)
    sim = world.sim
    ours = sim.business.number_id if platform == "whatsapp" else sim.account_id
    body = sim.write(sim.room(), "hi").body
    for foreign in (
        body.replace(ours.encode(), b"4242"),
        body.replace(f'"{sim.webhook_object}"'.encode(), b'"user"'),
    ):
        assert (await sim.deliver(sim.signed(foreign))).status == 200
    assert stored(world, "SELECT id FROM jobs") == []


async def test_a_batch_of_three_megabytes_is_stored_whole_in_one_go(start, monkeypatch):
    world = await start("whatsapp", WHATSAPP_ALLOW="nobody")
    sim, submitted = world.sim, []
    submit = Account.submit
    monkeypatch.setattr(Account, "submit", lambda *a: submitted.append(len(a[1])) or submit(*a))
    items = [text_item(sim, sim.room(), "x" * 2700) for _ in range(1000)]
    batch = sim.batch(*(entry_of(sim, item) for item in items))
    assert len(batch.body) > 3_000_000
    assert (await sim.deliver(batch)).status == 200
    assert submitted == [1000]
    assert stored(world, "SELECT count(*) FROM jobs") == [1000]


def _mangle(payload, dice):
    payload = copy.deepcopy(payload)
    slots = []

    def collect(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            slots.append((node, key))
            if isinstance(node[key], dict | list):
                collect(node[key])

    collect(payload)
    odd = [
        None,
        True,
        -1,
        1e308,
        10**30,
        "",
        "²",
        "\0",
        "9" * 5000,
        [],
        [None],
        [{}],
        {},
        {"id": {}},
    ]
    for node, key in dice.sample(slots, 2):
        node[key] = dice.choice(odd)
    return payload


@everywhere
async def test_mangled_authentic_payloads_are_acknowledged(start, platform, caplog):
    world = await start(platform)
    sim, dice = world.sim, random.Random(7)
    room = await world.ask()
    await until(lambda: sim.reported)
    reports = [each.body for each in sim.reported]
    for _ in range(60):
        said = sim.write(room, "hi", files=[Upload("a.png", "image/png", PNG)])
        payload = json.loads(dice.choice([said.body, said.body, dice.choice(reports)]))
        delivery = await sim.deliver(sim.signed(json.dumps(_mangle(payload, dice)).encode()))
        assert delivery.status == 200, delivery.body
    for broken in (b"", b"[]", b"{", b"[" * 100_000):
        assert (await sim.deliver(sim.signed(broken))).status == 400
    await world.settle()
    assert not [record for record in caplog.records if record.exc_info]
