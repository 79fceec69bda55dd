import json
import random
from urllib.parse import parse_qs

import pytest

from gateway.simulators.room import Person, Upload
from gateway.simulators.simulator import Fault
from gateway.simulators.slack import SlackSimulator
from gateway.store.database import StoreUnavailable
from tests.support.agent import approval, text

PNG = Upload("map.png", "image/png", b"\x89PNG pixels")


def event_of(delivery):
    return json.loads(delivery.body)["event"]


async def test_the_handshake_returns_its_challenge(start):
    sim = (await start("slack")).sim
    body = json.dumps({"type": "url_verification", "challenge": "c-1"}).encode()
    delivery = await sim.deliver(sim.signed(body))
    assert json.loads(delivery.response) == {"challenge": "c-1"}
    assert (await sim.deliver(sim.forged(delivery))).status == 401


@pytest.mark.parametrize(("age", "status"), [(290, 200), (310, 401), (-310, 401)])
async def test_a_signature_is_good_for_five_minutes(start, age, status):
    world = await start("slack")
    body = world.sim.write(world.sim.room(), "hello").body
    assert (await world.sim.deliver(world.sim.signed(body, age=age))).status == status
    await world.settle()
    assert len(world.agent.runs) == (status == 200)


@pytest.mark.parametrize("mention_first", [False, True])
async def test_retries_and_both_copies_of_a_mention_start_one_run(start, mention_first):
    world = await start("slack")
    world.sim.mention_first = mention_first
    world.agent.will(20, text("Done."))
    room = world.sim.room(group=True)
    delivery = await world.sim.say(room, "go")
    assert (await world.sim.deliver(delivery)).status == 200
    await world.settle()
    assert delivery.headers["X-Slack-Retry-Num"] == "1"
    assert (len(world.agent.runs), room.text) == (1, "Done.")


async def test_a_retry_whose_original_never_came_is_answered(start):
    world = await start("slack")
    room = world.sim.room()
    delivery = world.sim.write(room, "hello")
    delivery.attempts = 1
    await world.sim.deliver(delivery)
    await world.settle()
    assert room.text == "You said: hello"


async def test_an_event_that_cannot_be_stored_gets_503(start, monkeypatch):
    world = await start("slack")

    async def full(events):
        raise StoreUnavailable("the disk is full")

    monkeypatch.setattr(world.gateway.accounts["slack"], "submit", full)
    assert (await world.sim.say(world.sim.room(), "hello")).status == 503


@pytest.mark.parametrize("stubs", [False, True])
async def test_an_upload_without_text_starts_a_run(start, stubs):
    world = await start("slack")
    world.sim.file_stubs = stubs
    await world.ask("", files=[PNG])
    (run,) = world.agent.runs
    assert [part["type"] for part in run.media] == ["image"]


async def test_notices_edits_and_echoes_start_no_run(start):
    world = await start("slack")
    event = event_of(world.sim.write(world.sim.room(), "hello"))
    for changes in (
        {"subtype": "channel_join"},
        {"subtype": "message_changed", "message": event},
        {"subtype": "message_deleted"},
        {"user": "U0THREADLINE"},
        {"user": None, "bot_id": "B0THREADLINE"},
        {"type": "app_home_opened"},
    ):
        assert (await world.sim.deliver(world.sim.event(event | changes))).status == 200
    await world.settle()
    assert not world.agent.runs


async def test_the_sign_in_page_is_not_taken_for_the_file(start):
    world = await start("slack")
    world.sim.scopes.remove("files:read")
    room = await world.ask("what is this?", files=[PNG])
    assert not world.agent.runs[0].media
    assert "files:read" in room.text


async def test_unreadable_files_become_notes_beside_the_good_one(start):
    world = await start("slack")
    event = event_of(world.sim.write(world.sim.room(), "look", files=[PNG]))
    async with SlackSimulator() as elsewhere:
        foreign = event["files"][0] | {"url_private_download": f"{elsewhere.url}/files/F1"}
        event["files"] += [7, {"id": "F2", "name": "plan", "is_external": True}, foreign]
        await world.sim.deliver(world.sim.event(event))
        await world.settle()
        assert not elsewhere.calls
    (run,) = world.agent.runs
    assert len(run.media) == 1
    for note in ("not available", "kept outside Slack", "kept outside the platform"):
        assert note in run.text


async def test_slack_encoding_reaches_the_agent_as_it_was_typed(start):
    world = await start("slack")
    event = event_of(world.sim.write(world.sim.room(), "x"))
    event["text"] = (
        "a &lt;b&gt; &amp;lt; <#C1|ops> <@U9> <!here> <https://a.example/?x&amp;y|docs> "
        "<http://b.example|b.example> <mailto:i@a.example|i@a.example>"
    )
    event["attachments"] = [{"is_share": True, "text": "forwarded words"}]
    await world.sim.deliver(world.sim.event(event))
    await world.settle()
    heard = world.agent.runs[0].text
    assert "a <b> &lt; #ops @U9 @here docs (https://a.example/?x&y) b.example i@a.example" in heard
    assert "forwarded words" in heard


async def test_each_top_level_direct_message_is_a_conversation(start):
    world = await start("slack")
    first = await world.ask("one")
    await world.ask("two", first)
    second = await world.ask("three", world.sim.beside(first))
    one, two, three = (run["threadId"] for run in world.agent.runs)
    assert one == two != three
    assert second.text == "You said: three"


async def test_called_in_halfway_it_hears_the_thread_once(start):
    world = await start("slack")
    ilka, oren, _ = world.sim.people
    room = world.sim.room(group=True)
    monitor = Person("U77", "Monitor", is_bot=True)
    world.agent.script = lambda run: text("Noted.")
    await world.ask("disk 97% on larch-2", room, person=monitor, mention=False)
    await world.ask("since noon", room, person=ilka, mention=False)
    await world.ask("why?", room, person=oren)
    await world.ask("logs rotated", room, person=ilka, mention=False)
    await world.ask("and now?", room, person=oren)
    first, second = world.agent.runs
    assert "Monitor: disk 97% on larch-2" in first.text
    assert "Ilka: since noon" in first.text
    assert "Ilka: logs rotated" in second.text
    transcript = json.dumps(second["messages"])
    for words in ("disk 97%", "since noon", "why?", "logs rotated", "and now?"):
        assert transcript.count(words) == 1


@pytest.mark.parametrize("trouble", ["scope", "outage", "quota"])
async def test_the_run_happens_without_history_or_names(start, trouble):
    world = await start("slack")
    sim, room = world.sim, world.sim.room(group=True)
    if trouble == "scope":
        sim.scopes -= {"channels:history", "users:read"}
    elif trouble == "outage":
        reads = ("conversations.replies", "users.info")
        sim.faults.append(Fault("outage", times=99, when=lambda call: call.name in reads))
    else:
        sim.reduced_history = True
    await world.ask("earlier", room, mention=False)
    await world.ask("one", room)
    await world.ask("two", room)
    assert len(world.agent.runs) == len(room.answers) == 2


async def test_a_name_is_looked_up_once(start):
    world = await start("slack")
    room = await world.ask("one", world.sim.room(group=True))
    await world.ask("two", room)
    assert "Ilka" in world.agent.runs[1].text
    assert [call.name for call in world.sim.calls].count("users.info") == 1


@pytest.mark.parametrize("allow_bots", [False, True])
async def test_another_bot_needs_leave_and_a_mention(start, allow_bots):
    world = await start("slack", SLACK_ALLOW_BOTS=str(allow_bots))
    robot = Person("U77", "Robot", is_bot=True)
    room = await world.ask("hello", world.sim.room(group=True))
    await world.ask("Noted.", room, person=robot, mention=False)
    assert len(world.agent.runs) == 1
    await world.ask("Your turn.", room, person=robot)
    assert len(world.agent.runs) == 1 + allow_bots
    if not allow_bots:
        await world.ask("go on", room, mention=False)
        assert len(world.agent.runs) == 2


async def test_talk_between_bots_comes_to_an_end(start):
    world = await start("slack", SLACK_ALLOW_BOTS="true")
    room = world.sim.room(Person("U77", "Robot", is_bot=True), group=True)
    for _ in range(15):
        await world.ask("Your turn.", room)
    assert 0 < len(world.agent.runs) < 15


async def test_a_follow_up_that_mentions_someone_else_is_not_for_the_bot(start):
    world = await start("slack")
    room = await world.ask("hello", world.sim.room(group=True))
    await world.ask("@Oren what do you think?", room, mention=False)
    assert len(world.agent.runs) == 1


async def test_a_shared_channel_admits_only_the_own_workspace(start):
    world = await start("slack")
    room = world.sim.room(group=True)
    await world.ask("hello", room, person=Person("U88", "Visitor", insider=False))
    event = event_of(world.sim.write(room, "of no known workspace")) | {"team": None}
    await world.sim.deliver(world.sim.event(event, is_ext_shared_channel=True))
    await world.settle()
    assert not world.agent.runs


async def test_an_allow_list_can_name_a_channel(start):
    sim = SlackSimulator()
    listed, other = sim.room(group=True), sim.room(group=True)
    world = await start(sim, SLACK_ALLOW=listed.id)
    await world.ask("in", listed)
    await world.ask("out", other)
    (run,) = world.agent.runs
    assert run.text.endswith("in")


async def test_bolt_ignores_oauth_settings_in_the_environment(start, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "unused")
    world = await start("slack")
    assert (await world.ask("hello")).text == "You said: hello"


async def test_the_log_holds_no_token_or_text(start, caplog):
    caplog.set_level("DEBUG")
    world = await start("slack")
    delivery = await world.sim.say(world.sim.room(), "locker 4417x")
    await world.sim.deliver(world.sim.forged(delivery))
    await world.sim.deliver(world.sim.event({"type": "unheard_of", "text": "4417x"}))
    await world.settle()
    assert "4417x" not in caplog.text
    assert world.sim.bot_token not in caplog.text


def mangled(value, rng):
    if isinstance(value, dict) and value and rng.random() < 0.9:
        key = rng.choice(list(value))
        rest = {name: each for name, each in value.items() if name != key}
        return rest if rng.random() < 0.2 else rest | {key: mangled(value[key], rng)}
    if isinstance(value, list) and value and rng.random() < 0.7:
        return [mangled(value[0], rng), *value[1:]]
    return rng.choice([None, True, -1, 1e308, "", "<", "<|>", "\x00", "9" * 400, [], [[]], {}])


async def test_mangled_authentic_payloads_never_give_a_server_error(start, caplog):
    world = await start("slack")
    sim, rng = world.sim, random.Random(7)
    world.agent.will(approval())
    room = await world.ask("go", sim.room(group=True))
    click = await sim.press(room, room.answers[-1], "Approve", person=sim.people[1])
    press = json.loads(parse_qs(click.body.decode())["payload"][0])
    origin = {"token": "t", "channel": room.id, "thread_ts": room.ts, "message_ts": "1.1"}
    view = {"callback_id": "f", "private_metadata": json.dumps(origin)}
    view["state"] = {"values": {"0": {"value": {"selected_options": [{"value": "1"}]}}}}
    stop = {"type": "agent_session_stopped", "channel": room.id, "thread_ts": room.ts, "user": "U1"}
    message = json.loads(sim.write(room, "hello", files=[PNG]).body)
    samples = [
        *(message, json.loads(sim.event(stop).body), press),
        {"type": "view_submission", "user": press["user"], "view": view},
        {"type": "url_verification", "challenge": "c"},
    ]
    statuses = set()
    for _ in range(300):
        payload = mangled(rng.choice(samples), rng)
        if rng.random() < 0.3:
            payload = message | {"event": mangled(message["event"] | {"ts": sim.new_ts()}, rng)}
        statuses.add((await sim.deliver(sim.signed(json.dumps(payload).encode()))).status)
    for body in (b"", b"{", b"[" * 5000, b"payload=%7B", b"payload=%5B%5D", b"a&" * 500):
        for kind in ("application/json", "application/x-www-form-urlencoded"):
            statuses.add((await sim.deliver(sim.signed(body, kind))).status)
    await world.settle()
    assert statuses == {200, 400}
    assert not [record for record in caplog.records if record.exc_info]


async def test_a_members_file_does_not_vouch_for_an_outsider_who_shares_it(start):
    world = await start("slack")
    room, visitor = world.sim.room(group=True), Person("U88", "Visitor", insider=False)
    ours = event_of(world.sim.write(room, "mine"))["team"]
    file = {"id": "F1", "user": room.person.id, "user_team": ours}
    event = event_of(world.sim.write(room, "look", person=visitor))
    event |= {"team": None, "user_team": None, "files": [file]}
    await world.sim.deliver(world.sim.event(event, is_ext_shared_channel=True))
    await world.settle()
    assert not world.agent.runs
