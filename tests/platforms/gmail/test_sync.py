"""Finding mail: pushes, polling, the cursor and the watch."""

import asyncio
import json
import math
import random
import time

import pytest

from gateway.simulators.gmail import GmailSimulator
from gateway.simulators.gmail.mailbox import encode
from gateway.simulators.simulator import Delivery, Fault
from tests.support.clock import leap, until

DAY = 24 * 3600


def problems(world):
    return world.gateway.accounts["gmail"].health.problems


@pytest.fixture
async def world(start):
    """Past its first poll, so that only a push can wake it within the minute."""
    world = await start("gmail")
    await until(lambda: world.sim.calls_to("history.list") and world.sim.calls_to("watch"))
    await world.settle()
    return world


async def test_polling_alone_answers_and_its_webhook_is_closed(start):
    sim = GmailSimulator()
    sim.pushes = False
    world = await start(sim)
    await asyncio.sleep(1)
    room = sim.room()
    push = sim.write(room, "anyone there?")
    await until(lambda: room.answers, seconds=11)
    assert "anyone there?" in room.text
    assert not sim.calls_to("watch")
    sim.pushes = True
    assert (await world.sim.deliver(push)).status == 401


async def test_the_first_start_answers_no_old_mail_but_all_since(start):
    sim = GmailSimulator()
    old, new = sim.room(), sim.room()
    sim.write(old, "from before")
    await asyncio.sleep(0.2)
    sim.faults.append(Fault("outage", times=3, when=lambda call: call.name == "getProfile"))
    world = await start(sim)
    sim.write(new, "while it was connecting")
    await until(lambda: new.answers)
    sim.mailbox.expire_cursors()
    await world.ask("after a rescan")
    assert not old.answers
    assert len(world.agent.runs) == 2


async def test_an_early_push_is_retried_and_each_mail_of_a_burst_is_handled_once(world):
    sim = world.sim
    sim.reads.lag, sim.reads.page_size, sim.reads.repeats_across_pages = 2, 7, True
    rooms = [sim.room() for _ in range(12)]
    pushes = [sim.write(room, f"mail {number}") for number, room in enumerate(rooms)]
    began = time.time()
    await sim.deliver(pushes[-1])
    await world.settle()
    assert time.time() - began < 10
    assert [len(room.answers) for room in rooms] == [1] * 12
    assert len(sim.calls_to("messages.get")) == len(world.agent.runs) == 12


async def test_duplicate_dropped_and_reordered_pushes_lose_and_repeat_nothing(world):
    sim = world.sim
    rooms = [sim.room() for _ in range(4)]
    pushes = [sim.write(room, "hello") for room in rooms[:3]]
    for push in (pushes[2], pushes[0], pushes[2]):
        assert (await sim.deliver(push)).status == 200
    await world.settle()
    sim.write(rooms[3], "its push is dropped")
    await until(lambda: rooms[3].answers, seconds=65)
    assert [len(room.answers) for room in rooms] == [1] * 4


async def test_a_push_cannot_move_the_cursor_or_hold_up_mail(world):
    await world.sim.deliver(world.sim.push(historyId=str(2**64 - 1)))
    room = await world.ask()
    assert len(room.answers) == 1
    assert len(world.sim.calls_to("history.list")) < 15


async def test_a_push_that_brings_no_mail_is_no_failure_and_yields_to_the_next(world, caplog):
    sim, room = world.sim, world.sim.room()
    sim.mailbox.history_id += 1
    await sim.deliver(sim.push())
    await sim.say(room, "hello")
    await until(lambda: room.answers, seconds=2)
    sim.mailbox.history_id += 1
    await sim.deliver(sim.push())
    await world.settle(seconds=30)
    assert "failing" not in caplog.text


async def test_a_failure_between_pages_loses_no_mail(world):
    sim = world.sim
    sim.reads.page_size = 2
    sim.faults.append(Fault("outage", times=2, when=lambda call: "pageToken" in call.arguments))
    rooms = [sim.room() for _ in range(5)]
    await sim.deliver([sim.write(room, "hello") for room in rooms][-1])
    await world.settle()
    assert [len(room.answers) for room in rooms] == [1] * 5


async def test_mail_that_came_while_it_was_down_is_answered(world):
    await world.stop()
    room = world.sim.room()
    world.sim.write(room, "while you were out")
    await asyncio.sleep(5)
    await world.start()
    await until(lambda: room.answers, seconds=20)
    assert len(world.agent.runs) == 1


async def test_a_failed_renewal_shows_in_health_and_is_retried_before_the_watch_lapses(world):
    sim = world.sim
    sim.faults.append(Fault("outage", times=3, when=lambda call: call.name == "watch"))
    await leap(DAY)
    await until(lambda: "watch" in problems(world))
    await until(lambda: not problems(world))
    for _ in range(7):
        await leap(DAY)
        await asyncio.sleep(2)
        assert sim.watch_expires > time.time() + 5 * DAY
    assert (await sim.say(sim.room(), "still there?")).status == 200


async def test_an_expired_cursor_answers_only_unseen_mail_however_long_the_outage(world):
    sim = world.sim
    seen, missed = await world.ask("seen"), sim.room()
    await world.stop()
    await leap(30 * DAY)
    sim.write(missed, "missed")
    sim.mailbox.expire_cursors()
    await world.start()
    await until(lambda: missed.answers)
    searches = len(sim.calls_to("messages.list"))
    later = await world.ask("later")
    assert [len(room.answers) for room in (seen, missed, later)] == [1, 1, 1]
    assert len(sim.calls_to("messages.get")) == 3
    assert len(sim.calls_to("messages.list")) == searches


async def test_a_rescan_reads_only_the_newest_mail_and_says_so(world, monkeypatch, caplog):
    monkeypatch.setattr("adapters.gmail.inbox.MAX_BACKLOG", 3)
    sim = world.sim
    sim.reads.page_size = 2
    rooms = [sim.room() for _ in range(7)]
    for room in rooms:
        sim.write(room, "hello")
    sim.mailbox.expire_cursors()
    await sim.deliver(sim.push())
    await world.settle()
    assert [len(room.answers) for room in rooms] == [0, 0, 0, 0, 1, 1, 1]
    assert "only the newest 3" in caplog.text


async def test_the_cursor_of_a_quiet_inbox_keeps_moving(world):
    sim = world.sim
    sim.mailbox.history_id += 500
    for _ in range(3):
        await leap(600)
        await asyncio.sleep(1)
    assert sim.calls_to("history.list")[-1].arguments["startHistoryId"] == "1500"


async def test_mail_deleted_before_it_is_read_is_skipped(world):
    sim, room = world.sim, world.sim.room()
    sim.write(room, "never mind")
    del sim.mailbox.mails[room.messages[0].id]
    searches = len(sim.calls_to("messages.list"))
    await world.ask("the next one")
    assert len(world.agent.runs) == 1
    assert len(sim.calls_to("messages.list")) == searches


async def test_a_push_needs_every_claim_of_its_token(world):
    sim = world.sim
    push = sim.write(sim.room(), "hello")
    wrong = [
        {"expired": True},
        {"forged": True},
        {"exp": None},
        {"aud": "another"},
        {"aud": None},
        {"iss": "https://accounts.example"},
        {"iss": "accounts"},
        {"email": "push@stranger.iam.gserviceaccount.com"},
        {"email": None},
        {"email_verified": False},
    ]
    for value in ("", "Bearer", "Bearer é.é.é", *(sim.authorization(**each) for each in wrong)):
        assert (await sim.deliver(Delivery(push.body, {"Authorization": value}))).status == 401
    await world.settle()
    assert not world.agent.runs
    sim.issuer.rotate()
    bare_issuer = {"Authorization": sim.authorization(iss="accounts.google.com")}
    assert (await sim.deliver(Delivery(push.body, bare_issuer))).status == 200
    await world.settle()
    assert len(world.agent.runs) == 1


async def test_the_audience_is_the_public_webhook_address_by_default(start):
    public = "https://bot.larch.example"
    sim = (await start("gmail", GMAIL_PUSH_AUDIENCE=None, THREADLINE_PUBLIC_URL=public)).sim
    assert (await sim.deliver(sim.push())).status == 401
    headers = {"Authorization": sim.authorization(aud=f"{public}/webhooks/gmail")}
    assert (await sim.deliver(Delivery(sim.push().body, headers))).status == 200


async def test_a_push_for_another_mailbox_is_acknowledged_and_wakes_nothing(world):
    sim = world.sim
    sim.write(sim.room(), "hello")
    assert (await sim.deliver(sim.push(emailAddress="other@larch.example"))).status == 200
    await world.settle()
    assert not world.agent.runs


async def test_mangled_pushes_never_give_a_server_error(world, caplog):
    sim, chance = world.sim, random.Random(3)
    odd = [None, 1, -1, 1.5, math.inf, 10**30, True, "", "é", "%%%", [], {}, [{}], sim.address]
    for _ in range(80):
        data = {"emailAddress": chance.choice([sim.address, *odd]), "historyId": chance.choice(odd)}
        encoded = encode(json.dumps(chance.choice([data, data, *odd[:4]])).encode())
        message = {"data": chance.choice([encoded, encoded.rstrip("="), encoded[1:], *odd[7:10]])}
        body = chance.choice([{"message": message}] * 4 + [{"message": chance.choice(odd)}, []])
        delivery = await sim.deliver(Delivery(json.dumps(body).encode(), sim.push().headers))
        assert delivery.status in (200, 400)
    await world.settle()
    assert not world.agent.runs
    assert "Traceback" not in caplog.text
