import asyncio
import base64
import json
import logging
import random

import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Delivery, Fault
from gateway.simulators.telegram.chats import BOT
from tests.support.agent import text


def photo(number=0):
    return Upload("photo.jpg", "image/jpeg", b"\xff\xd8\xff" + b"picture %d" % number)


def media_of(run):
    sources = [part["source"] for part in run.media]
    return [(each["mimeType"], base64.b64decode(each["value"])) for each in sources]


async def test_start_is_answered_with_help(telegram):
    world = await telegram()
    room = await world.ask("/start from-a-link")
    assert "/new" in room.text
    assert not world.agent.runs


async def test_a_group_command_is_ours_unless_it_names_another_bot_or_is_unknown(telegram):
    world = await telegram()
    room = world.sim.room(group=True)
    for command in ("/help@other_bot", "/roll"):
        await world.ask(command, room, mention=False)
    assert not room.answers
    for command in ("/help@Threadline_Bot", "/help"):
        await world.ask(command, room, mention=False)
    assert len(room.answers) == 2
    assert not world.agent.runs


async def test_a_mention_after_emoji_is_found_and_removed(telegram):
    world = await telegram()
    await world.ask("🦜🦜 so @THREADLINE_bot which?", world.sim.room(group=True), mention=False)
    assert "🦜🦜 so which?" in world.agent.runs[0].text


async def test_the_address_behind_a_link_reaches_the_agent(telegram):
    world = await telegram()
    link = {"type": "text_link", "offset": 5, "length": 4, "url": "https://alder.example/a"}
    await world.ask("read this now", fields={"entities": [link]})
    assert "read this (https://alder.example/a) now" in world.agent.runs[0].text


@pytest.mark.parametrize("rich", [True, False])
async def test_a_reply_to_the_bot_addresses_it_and_carries_the_quote(telegram, rich):
    world = await telegram(rich=rich, privacy_mode=True)
    world.agent.will(text("Pier nine."))
    room = await world.ask("where?", world.sim.room(group=True))
    await world.ask("sure?", room, mention=False, reply_to=room.answers[0])
    first, second = world.agent.runs
    assert "Pier nine." in second.text
    assert second["threadId"] == first["threadId"]
    assert not [call for call in world.sim.calls if "message_thread_id" in call.arguments]


async def test_a_question_about_someones_photo_brings_the_photo(telegram):
    world = await telegram()
    room = await world.ask("", world.sim.room(group=True), mention=False, files=[photo()])
    await world.ask("what is it?", room, reply_to=room.messages[0])
    assert media_of(world.agent.runs[0]) == [("image/jpeg", photo().data)]


@pytest.mark.parametrize("passes", [True, False])
async def test_a_command_gets_through_privacy_mode_even_if_a_mention_does_not(telegram, passes):
    world = await telegram(privacy_mode=True, mentions_pass_privacy=passes)
    room = await world.ask("hello", world.sim.room(group=True))
    await world.ask("/ask when?", room)
    assert len(world.agent.runs) == 1 + passes
    assert "when?" in world.agent.runs[-1].text


@pytest.mark.parametrize("pointing", [True, False])
@pytest.mark.parametrize("group", [True, False])
async def test_each_topic_is_a_conversation(telegram, group, pointing):
    world = await telegram(topics_point_at_their_start=pointing)
    chat = world.sim.room(group=group)
    rooms = [chat, world.sim.topic(chat), world.sim.topic(chat)]
    for number, room in enumerate(rooms):
        await world.ask(f"question {number}", room)
        assert f"question {number}" in room.text
    if group:
        await world.ask("not for the bot", rooms[1], mention=False)
    assert len(world.agent.runs) == len({run["threadId"] for run in world.agent.runs}) == 3


async def test_an_album_with_a_slow_download_is_one_turn_in_order(telegram):
    world = await telegram()
    photos = [photo(number) for number in range(3)]

    def second_photo(call):
        return (
            call.name == "download" and world.sim.api.files[call.arguments["file_id"]] == photos[1]
        )

    world.sim.faults.append(Fault("slow", when=second_photo))
    album = world.sim.write(world.sim.room(group=True), "which is cheapest?", files=photos)
    for item in (album, *album.following):
        await world.sim.deliver(Delivery(item.body, item.headers))
        await asyncio.sleep(0.1)
    await world.settle()
    (run,) = world.agent.runs
    assert run.text.count("which is cheapest?") == 1
    assert [data for _, data in media_of(run)] == [each.data for each in photos]


async def test_a_voice_note_reaches_the_agent(telegram):
    world = await telegram()
    await world.ask("", files=[Upload("note.ogg", "audio/ogg", b"OggS sound")])
    assert media_of(world.agent.runs[0]) == [("audio/ogg", b"OggS sound")]


async def test_an_animation_counts_once(telegram):
    world = await telegram()
    world.sim.api.files["clip"] = Upload("clip.mp4", "video/mp4", b"frames")
    clip = {"file_id": "clip", "file_name": "clip.mp4", "mime_type": "video/mp4"}
    await world.ask("look", fields={"animation": clip, "document": clip})
    assert media_of(world.agent.runs[0]) == [("video/mp4", b"frames")]


async def test_a_file_that_telegram_keeps_from_bots_is_explained(telegram):
    world = await telegram()
    world.sim.api.files["huge"] = Upload("film.bin", "", bytes(20 * 2**20 + 1))
    room = await world.ask("watch", fields={"document": {"file_id": "huge", "file_name": "film"}})
    assert "20 MiB" in room.text
    assert "watch" in world.agent.runs[0].text


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"location": {"latitude": 59.9, "longitude": 10.7}}, "a location: 59.9, 10.7"),
        ({"contact": {"first_name": "Oren", "phone_number": "555"}}, "a contact: Oren, 555"),
        ({"sticker": {"file_id": "s", "emoji": "🦜"}}, "a sticker: 🦜"),
        ({"hologram": {}}, "cannot be read"),
    ],
)
async def test_what_is_neither_text_nor_a_file_becomes_a_note(telegram, fields, note):
    world = await telegram()
    await world.ask("", fields=fields)
    assert note in world.agent.runs[0].text


async def test_edits_service_messages_and_our_own_start_nothing(telegram):
    world = await telegram()
    room = world.sim.room()
    message = room.envelope(2, room.person)
    for payload in (
        {"edited_message": message | {"text": "again", "edit_date": 1}},
        {"channel_post": message | {"text": "news"}},
        {"message": message | {"pinned_message": message}},
        {"message": message | {"forum_topic_created": {"name": "Trips"}}},
        {"message": message | {"from": BOT, "text": "ours"}},
        {"something_new": {}},
    ):
        delivery = await world.sim.deliver(world.sim.update(**payload))
        assert (delivery.status, delivery.response) == (200, b"")
    await world.settle()
    assert not world.agent.runs
    assert not room.answers


async def test_neither_a_placeholder_sender_nor_a_username_is_admitted(telegram):
    world = await telegram(TELEGRAM_ALLOW="1087968824 @ilka ilka")
    group = world.sim.room(group=True)
    placeholder = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    await world.ask("hi", group, fields={"from": placeholder, "sender_chat": group.chat})
    await world.ask("hi", fields={"from": {"id": 5, "first_name": "ilka", "username": "ilka"}})
    assert not world.agent.runs


async def test_a_group_keeps_its_memory_and_admission_as_a_supergroup(telegram):
    world = await telegram()
    old = world.sim.basic_group()
    world.settings["TELEGRAM_ALLOW"] = old.id
    await world.ask("before", old)
    new = await world.sim.migrate(old)
    await world.restart()
    await world.ask("after", new)
    first, second = world.agent.runs
    assert first["threadId"] == second["threadId"]
    assert "after" in new.text


async def test_an_update_repeated_after_a_restart_is_not_answered_again(telegram):
    world = await telegram()
    room = world.sim.room()
    delivery = await world.sim.say(room, "once")
    await world.settle()
    await world.restart()
    assert (await world.sim.deliver(delivery)).status == 200
    await world.settle()
    assert len(world.agent.runs) == len(room.answers) == 1


@pytest.mark.parametrize("secret", [None, "", "ключ", "simulated-webhook-secret-and-more"])
async def test_a_call_without_the_secret_is_refused(telegram, secret):
    world = await telegram()
    headers = {} if secret is None else {"X-Telegram-Bot-Api-Secret-Token": secret}
    body = world.sim.write(world.sim.room(), "hi").body
    assert (await world.sim.deliver(Delivery(body, headers))).status == 401


def mangled(value, chance):
    if chance.random() < 0.08:
        return chance.choice([None, True, -1, 10**30, 1e308, "", "x", "\0", [], [[]], {}, [None]])
    if isinstance(value, dict):
        kept = [name for name in value if chance.random() > 0.05]
        return {name: mangled(value[name], chance) for name in kept}
    return [mangled(each, chance) for each in value] if isinstance(value, list) else value


async def test_mangled_updates_never_fail_the_webhook(telegram, caplog):
    world = await telegram(quotas=False)
    sim, chance = world.sim, random.Random(7)
    room = sim.topic(sim.room(group=True))
    sent = sim.write(room, "🦜 @oren_b /new", files=[photo()])
    reply = sim.write(room, "", reply_to=room.messages[0], fields={"location": {"latitude": 1}})
    message = json.loads(sent.body)["message"]
    payloads = [
        {"message": message},
        {"message": json.loads(reply.body)["message"]},
        {"message": message | {"migrate_from_chat_id": -5}},
        {"callback_query": {"id": "1", "from": message["from"], "data": "x", "message": message}},
        {"stopped_message_generation": {"chat": sim.room().chat, "draft_id": 1}},
    ]
    for _ in range(200):
        update = mangled(json.loads(sim.update(**chance.choice(payloads)).body), chance)
        delivery = await sim.deliver(Delivery(json.dumps(update).encode(), sent.headers))
        assert delivery.status in (200, 400), update
    await world.settle(3000)
    assert not [record for record in caplog.records if record.exc_info]


async def test_no_log_holds_the_token_or_the_text(telegram, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "telegram.Bot")
    world = await telegram(THREADLINE_LOG_LEVEL="DEBUG")
    world.sim.faults += [Fault(kind) for kind in ("lost", "outage", "revoked", "hang")]
    world.sim.faults.append(Fault("lost", when=lambda call: call.name == "download"))
    room = await world.ask("locker 4417x", files=[photo()])
    assert "4417x" in room.text
    assert "HTTP 401" in caplog.text
    assert "simulated-bot-token" not in caplog.text
    assert "4417x" not in caplog.text
