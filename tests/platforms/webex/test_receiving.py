import json
import random

import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Delivery, Fault
from gateway.simulators.webex import WebexSimulator
from gateway.simulators.webex.records import new_id

PDF = Upload("résumé.pdf", "application/pdf", b"%PDF-1.7 hello")
# Cisco's own example.
BODY, SECRET = b'{"example":"webhook"}', "example-secret"
SHA1 = "50ecaada0980c68d03d79e8f7ba9bff446ae2c99"
SHA256 = "c7eeb9578693c5d55a7cdd25c515eec86a8416b47e68c67147f0dd6ad1398e76"


async def test_either_signature_opens_and_a_wrong_newer_one_never_falls_back(start):
    world = await start("webex", WEBEX_WEBHOOK_SECRET=SECRET)
    for headers, status in [
        ({"X-Spark-Signature": SHA1}, 200),
        ({"x-webex-signature": f"SHA-256={SHA256}"}, 200),
        ({"X-Webex-Signature": f"SHA3=abc, SHA-256={SHA256}", "X-Spark-Signature": "0"}, 200),
        ({"X-Webex-Signature": f"SHA-256={'0' * 64}", "X-Spark-Signature": SHA1}, 401),
        ({"X-Webex-Signature": f"SHA-256={SHA256}, SHA-512=00"}, 401),
        ({"X-Webex-Signature": "SHA3=abc", "X-Spark-Signature": SHA1}, 401),
        ({"X-Spark-Signature": "é" * 40}, 401),
        ({}, 401),
    ]:
        assert (await world.sim.deliver(Delivery(BODY, headers))).status == status, headers


@pytest.mark.parametrize("newer_signature", [True, False])
async def test_the_message_behind_the_id_is_answered_and_echoes_are_not(start, newer_signature):
    sim = WebexSimulator()
    sim.newer_signature = sim.echoes_edits = newer_signature
    world = await start(sim)
    room = await world.ask("hello")
    assert room.text == "You said: hello"
    assert len(world.agent.runs) == len(sim.calls_to("GET /messages/{id}")) == 1
    assert "parentId" not in sim.posts[room.answers[0].id].wire


async def test_the_webhook_is_acknowledged_while_the_fetch_fails(start):
    world = await start("webex")
    world.sim.faults.append(Fault("outage", 3, when=lambda call: call.name == "GET /messages/{id}"))
    room = world.sim.room()
    assert [(await world.sim.say(room, text)).status for text in ("one", "two")] == [200, 200]
    await world.settle()
    assert " ".join(run.text for run in world.agent.runs).split() == ["one", "two"]


async def test_a_message_deleted_before_it_is_fetched_is_passed_over(start):
    world = await start("webex")
    room = world.sim.room()
    delivery = world.sim.write(room, "oops")
    world.sim.remove(room.messages[0])
    await world.sim.deliver(delivery)
    await world.ask("meant this", room)
    assert [run.text for run in world.agent.runs] == ["meant this"]


async def test_a_replay_after_a_restart_starts_nothing(start):
    world = await start("webex")
    room = world.sim.room()
    first = await world.sim.say(room, "one")
    await world.settle()
    await world.restart()
    assert (await world.sim.deliver(first)).status == 200
    await world.ask("two", room)
    assert [each.text for each in room.answers] == ["You said: one", "You said: two"]


@pytest.mark.parametrize("mention_id", ["id", "uuid", None])
async def test_the_mention_is_removed_once(start, mention_id):
    sim = WebexSimulator()
    sim.mention_id = mention_id
    world = await start(sim)
    await world.ask("{bot}, is Threadline up?", sim.room(group=True))
    assert world.agent.runs[0].text.endswith("is Threadline up?")
    assert world.agent.runs[0].text.count("Threadline") == 1


async def test_the_bots_name_stays_where_it_is_not_the_mention(start):
    world = await start("webex")
    await world.ask("Is Threadline <b> down, {bot} or not?", world.sim.room(group=True))
    await world.ask("Threadline is its name")
    assert world.agent.runs[0].text.endswith("Is Threadline <b> down, or not?")
    assert world.agent.runs[1].text == "Threadline is its name"


@pytest.mark.parametrize("all_reaches_bots", [True, False])
async def test_a_mention_of_everyone_is_not_for_the_bot(start, all_reaches_bots):
    sim = WebexSimulator()
    sim.all_reaches_bots = all_reaches_bots
    world = await start(sim)
    room = await world.ask("hello", sim.room(group=True))
    await world.ask("@all lunch?", room, mention=False)
    assert len(world.agent.runs) == 1


async def test_each_thread_of_a_group_is_a_conversation(start):
    world = await start("webex")
    sim, room = world.sim, world.sim.room(group=True)
    await world.ask("first", room)
    await world.ask("second", room, parent="")
    await world.ask("first again", room)
    first, second, _ = (each.id for each in room.messages if each.author)
    assert [sim.posts[each.id].wire["parentId"] for each in room.answers] == [first, second, first]
    threads = [run["threadId"] for run in world.agent.runs]
    assert threads[0] == threads[2] != threads[1]


async def test_outsiders_and_guests_are_refused_whatever_the_webhook_says(start):
    world = await start("webex")
    sim = world.sim
    guest = sim.person("Guest")
    sim.directory[guest.id]["type"] = "appuser"
    for person in (sim.person("Stranger", insider=False), guest, sim.person("Echo", is_bot=True)):
        delivery = await sim.say(sim.room(person), "hello")
        assert json.loads(delivery.body)["orgId"] == sim.bot["orgId"]
    await world.settle()
    assert not world.agent.runs


async def test_the_organisation_of_free_accounts_admits_nobody(start):
    sim = WebexSimulator()
    sim.bot["orgId"] = new_id("ORGANIZATION", "consumer")
    world = await start(sim)
    await world.ask("hello")
    assert not world.agent.runs


@pytest.mark.parametrize("named_by", ["address", "domain", "room"])
async def test_an_allow_list_admits_an_outsider(start, named_by):
    sim = WebexSimulator()
    room = sim.room(sim.person("Stranger", insider=False))
    address = sim.directory[room.person.id]["emails"][0]
    names = {"address": address, "domain": "@larch.example", "room": room.id}
    world = await start(sim, WEBEX_ALLOW=names[named_by])
    await world.ask("hello", room)
    assert room.text == "You said: hello"


async def test_a_sender_is_looked_up_once_and_named_to_the_agent(start):
    world = await start("webex")
    room = world.sim.room(world.sim.people[1])
    await world.ask("one", room)
    await world.ask("two", room)
    assert len(world.sim.calls_to("GET /people/{id}")) == 1
    assert "Oren" in json.dumps(world.agent.runs[1])


@pytest.mark.parametrize("fault", ["permanent", "outage", "hang"])
async def test_an_allow_list_needs_no_record_of_the_sender(start, fault):
    world = await start("webex", WEBEX_ALLOW="@alder.example")
    world.sim.faults.append(Fault(fault, 1000, when=lambda call: call.name == "GET /people/{id}"))
    assert (await world.ask("hello")).text == "You said: hello"
    assert len(world.sim.calls_to("GET /people/{id}")) == 1


async def test_without_an_allow_list_a_message_waits_for_its_senders_record(start):
    world = await start("webex")
    world.sim.faults.append(Fault("outage", 2, when=lambda call: call.name == "GET /people/{id}"))
    assert (await world.ask("hello")).text == "You said: hello"


async def test_a_failed_fetch_makes_the_adapter_forget_nothing(start):
    world = await start("webex")
    room = await world.ask("one")
    world.sim.faults.append(Fault("outage", when=lambda call: call.name == "GET /messages/{id}"))
    await world.ask("two", room)
    assert room.text.endswith("You said: two")
    assert len(world.sim.calls_to("GET /people/{id}")) == 1


async def test_a_file_is_waited_for_while_it_is_scanned(start):
    world = await start("webex")
    world.sim.scan_seconds = 42
    await world.ask("", files=[PDF])
    assert len(world.agent.runs[0].media) == 1
    assert "résumé.pdf" in json.dumps(world.agent.runs[0], ensure_ascii=False)
    times = [call.at for call in world.sim.calls_to("GET /contents/{id}")]
    assert len(times) <= 10
    assert times[-1] - times[0] >= 40


@pytest.mark.parametrize(
    ("seconds", "verdict", "reason"),
    [(3600, "clean", ""), (0, "infected", "found malware"), (0, "unscannable", "could not scan")],
)
async def test_the_text_runs_without_a_file_that_does_not_pass(start, seconds, verdict, reason):
    world = await start("webex")
    world.sim.scan_seconds, world.sim.scan_verdict = seconds, verdict
    room = await world.ask("read this", files=[PDF])
    (run,) = world.agent.runs
    assert "read this" in run.text
    assert not run.media
    assert reason in room.text
    assert room.answers[-1].versions[0][0] - room.messages[0].versions[0][0] < 70


async def test_unscannable_files_can_be_allowed(start):
    world = await start("webex", WEBEX_ALLOW_UNSCANNABLE="true")
    world.sim.scan_verdict = "unscannable"
    await world.ask("read this", files=[PDF])
    assert len(world.agent.runs[0].media) == 1


async def test_a_file_on_another_host_is_not_fetched(start):
    world = await start("webex")
    async with WebexSimulator() as other:
        room = world.sim.room()
        delivery = world.sim.write(room, "read this", files=[PDF])
        world.sim.posts[room.messages[0].id].wire["files"] = [f"{other.url}/v1/contents/1"]
        await world.sim.deliver(delivery)
        await world.settle()
        assert not other.calls
    assert "outside the platform" in room.text


def mangled(value, rng):
    junk = [None, 7, True, "", "../é\x00", "x" * 600, [], [[]], {}, {"id": {}}]
    if isinstance(value, dict) and value and rng.random() < 0.9:
        name = rng.choice(sorted(value))
        rest = {key: each for key, each in value.items() if key != name}
        return rest if rng.random() < 0.2 else rest | {name: mangled(value[name], rng)}
    return rng.choice(junk)


async def test_mangled_events_and_records_cost_nothing_else(start, caplog):
    world = await start("webex")
    sim, rng = world.sim, random.Random(5)
    for number in range(120):
        room = sim.room(group=number % 3 == 0)
        event = json.loads(sim.write(room, "hello").body)
        if number % 2:
            event = mangled(event | {"data": mangled(event["data"], rng)}, rng)
        else:
            post = sim.posts[room.messages[0].id]
            name = rng.choice([*sorted(event["data"]), "text", "html", "files", "attachments"])
            post.wire[name] = mangled(None, rng)
        delivery = await sim.deliver(sim.webhooks.sign(json.dumps(event).encode()))
        assert delivery.status in (200, 400), event
    assert (await world.ask("still there?")).text == "You said: still there?"
    assert not [record for record in caplog.records if record.exc_info]


async def test_a_group_message_need_not_say_whom_it_mentions(start):
    world = await start("webex")
    room = world.sim.room(group=True)
    delivery = world.sim.write(room, "hello")
    wire = world.sim.spaces[room.id].posts[-1].wire
    del wire["mentionedPeople"], wire["html"]
    world.sim.reaches_bot = lambda post: True
    await world.sim.deliver(delivery)
    await world.settle()
    assert world.agent.runs[0].text.endswith("]\nhello")
