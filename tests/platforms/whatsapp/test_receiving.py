import pytest

from gateway.simulators.room import Upload
from tests.platforms.meta.support import PNG, ask_with, sends, stored, text_item

PHOTO = Upload("a.png", "image/png", PNG)


async def test_a_person_who_hides_their_number_keeps_the_conversation(start):
    world = await start("whatsapp")
    room = await world.ask("one")
    phone = world.sim.phones.pop(room.id)
    await world.ask("two", room)
    first, second = (call.arguments for call in sends(world.sim))
    assert (first["to"], second["recipient"], "to" in second) == (phone, room.id, False)
    assert len({run["threadId"] for run in world.agent.runs}) == 1


async def test_a_message_without_a_user_id_is_answered_by_phone(start):
    world = await start("whatsapp")
    room = world.sim.room()
    item = text_item(world.sim, room, "hi")
    del item["from_user_id"]
    await ask_with(world, item)
    assert room.text == "You said: hi"


async def test_people_in_one_batch_keep_their_own_names_memories_and_answers(start):
    world = await start("whatsapp")
    sim = world.sim
    ilka, oren = (sim.room(person) for person in sim.people[:2])
    messages = [text_item(sim, ilka, "my locker code is 4417"), text_item(sim, oren, "hi")]
    contacts = [sim.contact(oren), sim.contact(ilka)]
    await sim.deliver(sim.batch(sim.entry(messages=messages, contacts=contacts)))
    await world.settle()
    await world.ask("more", oren)
    assert len({run["threadId"] for run in world.agent.runs}) == 2
    for run in map(str, world.agent.runs):
        assert ("locker code" in run) == ("Ilka" in run) != ("Oren" in run)
    assert "4417" in ilka.text
    assert "4417" not in oren.text


async def test_the_allow_list_takes_numbers_and_a_stranger_costs_no_message(start):
    world = await start("whatsapp")
    sim = world.sim
    ilka, oren, _ = sim.people
    world.settings["WHATSAPP_ALLOW"] = f"+{sim.phones[ilka.id]},{oren.id}"
    await world.restart()
    rooms = [await world.ask("hi", sim.room(person)) for person in sim.people]
    assert [room.text for room in rooms] == ["You said: hi", "You said: hi", ""]


async def test_what_is_neither_text_nor_a_file_becomes_a_note(start):
    world = await start("whatsapp")
    room = world.sim.room()
    card = {"name": {"formatted_name": "Oren"}, "phones": [{"phone": "+47 1"}]}
    for kind, content, expected in (
        ("location", {"latitude": 59.9, "longitude": 10.7, "name": "Quay"}, "59.9, 10.7, Quay"),
        ("contacts", [card], "a contact: Oren, +47 1"),
        ("sticker", {"id": "1", "mime_type": "image/webp"}, "a sticker"),
        ("hologram", {}, "hologram"),
        ("button", {"payload": "go", "text": "Continue"}, "Continue"),
    ):
        await ask_with(world, world.sim.message(room, kind, content))
        assert expected in world.agent.runs[-1].text
    huge = world.sim.message(room, "unsupported", {}) | {"errors": [{"code": 131052}]}
    await ask_with(world, huge)
    assert "too large" in world.agent.runs[-1].text


async def test_reactions_identity_changes_groups_and_staff_replies_are_not_prompts(start):
    world = await start("whatsapp")
    sim, room = world.sim, world.sim.room()
    kinds = ("reaction", "system", "edit", "revoke", "request_welcome")
    messages = [sim.message(room, kind, {"body": "x"}) for kind in kinds]
    messages.append(text_item(sim, room, "to the group") | {"group_id": "g1"})
    staff = sim.entry(messages=[text_item(sim, room, "from staff")])
    staff["changes"][0]["field"] = "smb_message_echoes"
    assert (await sim.deliver(sim.batch(sim.entry(messages=messages), staff))).status == 200
    assert stored(world, "SELECT id FROM jobs") == []


async def test_an_expired_media_address_is_asked_for_again(start):
    world = await start("whatsapp")
    world.sim.media.address_seconds = [0, 300]
    voice = Upload("", "audio/ogg; codecs=opus", b"OggS")
    await world.ask("listen", files=[voice, PHOTO])
    [run] = world.agent.runs
    assert [part["source"]["mimeType"] for part in run.media] == ["audio/ogg", "image/png"]
    assert "listen" in run.text


@pytest.mark.parametrize("fate", ["no longer available", "outside the platform"])
async def test_media_that_cannot_be_had_becomes_a_note(start, monkeypatch, fate):
    world = await start("whatsapp")
    sim, room = world.sim, world.sim.room()
    delivery = sim.write(room, "see", files=[PHOTO])
    if fate == "no longer available":
        sim.media.files.clear()
    else:
        monkeypatch.setattr(sim.media, "describe", lambda *_: {"url": world.agent.url})
    await sim.deliver(delivery)
    await world.settle()
    [run] = world.agent.runs
    assert "see" in run.text
    assert fate in run.text
