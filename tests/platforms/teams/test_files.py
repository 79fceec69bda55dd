import base64
import logging
import struct

import pytest

from adapters.teams.icons import outline_icon
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from gateway.simulators.teams import TeamsSimulator
from runtime.files import FILE_EVENT

IMAGE = Upload("dot.png", "image/png", outline_icon())
REPORT = Upload("report.pdf", "application/pdf", b"%PDF-1.7 report")


def jpeg(width):
    frame = struct.pack(">HHBHH", 0xFFC0, 7, 8, 10, width)
    return Upload("photo.jpg", "image/jpeg", b"\xff\xd8\xff\xe0\x00\x04ab" + frame)


async def produce(world, file, room=None):
    data = base64.b64encode(file.data).decode()
    value = {"name": file.name, "mimeType": file.mime_type, "data": data}
    world.agent.will({"type": "CUSTOM", "name": FILE_EVENT, "value": value})
    return await world.ask("send it", room)


async def offered(start):
    world = await start("teams")
    world.sim.accepts_files = False
    room = await produce(world, REPORT)
    return world, room, next(each for each in room.answers if each.buttons)


def received(room):
    return [file for message in room.answers for file in message.files]


async def test_a_pasted_image_and_a_file_arrive_each_with_its_own_credential(start):
    world = await start("teams")
    await world.ask("compare", files=[IMAGE, REPORT])
    sources = [part["source"] for part in world.agent.runs[0].media]
    assert [(each["mimeType"], base64.b64decode(each["value"])) for each in sources] == [
        ("image/png", IMAGE.data),
        ("application/pdf", REPORT.data),
    ]
    assert not world.sim.refusals


async def test_a_pasted_image_is_fetched_again_with_a_new_token(start):
    world = await start("teams")
    await world.ask()
    world.sim.login.revoke_tokens()
    await world.ask("look", files=[IMAGE])
    assert len(world.agent.runs[1].media) == 1


async def test_an_expired_file_becomes_a_note(start):
    world = await start("teams")
    world.sim.faults.append(Fault("revoked", when=lambda call: call.name == "download"))
    await world.ask("read this", files=[REPORT])
    run = world.agent.runs[0]
    assert not run.media and "read this" in run.text and "report.pdf" in run.text


async def test_a_file_in_a_channel_becomes_a_note(start):
    world = await start("teams")
    await world.ask("read this", world.sim.room(group=True), files=[REPORT])
    assert "personal chat: report.pdf" in world.agent.runs[0].text


async def test_nothing_is_fetched_from_another_host(start):
    world = await start("teams")
    sim, room = world.sim, world.sim.room()
    async with TeamsSimulator() as stranger:
        attachments = [stranger.files.attachment(room, each) for each in (IMAGE, REPORT)]
        await sim.deliver(sim.signed(sim.activity(room, text="look", attachments=attachments)))
        await world.settle()
    assert not stranger.calls and not world.agent.runs[0].media


@pytest.mark.parametrize("image", [IMAGE, jpeg(1024)])
async def test_a_small_image_goes_inline_even_in_a_channel(start, image):
    world = await start("teams")
    assert received(await produce(world, image, world.sim.room(group=True))) == [image]


@pytest.mark.parametrize("file", [REPORT, jpeg(1025)])
async def test_other_files_need_a_personal_chat(start, file):
    world = await start("teams")
    assert received(await produce(world, file)) == [file]
    channel = await produce(world, file, world.sim.room(group=True))
    assert not received(channel) and file.name in channel.text and "personal chat" in channel.text
    assert not world.sim.refusals


async def test_a_file_is_uploaded_once_after_consent_even_across_a_restart(start, caplog):
    caplog.set_level(logging.INFO)
    world, room, card = await offered(start)
    assert not received(room)
    await world.restart()
    world.sim.faults.append(Fault("outage"))
    await world.sim.press(room, card, "Allow")
    await world.sim.press(room, card, "Allow")
    await world.settle()
    assert received(room) == [REPORT] and card not in room.messages
    assert sum(call.name == "upload" for call in world.sim.calls) == 1
    assert "drive-secret" not in caplog.text


async def test_a_declined_file_is_not_uploaded(start):
    world, room, card = await offered(start)
    await world.sim.press(room, card, "Decline")
    await world.settle()
    assert not received(room) and card not in room.messages


async def test_an_offer_is_good_only_in_its_own_chat(start):
    world, _, card = await offered(start)
    other = world.sim.room()
    await world.sim.press(other, card, "Allow")
    await world.settle()
    assert not world.sim.files.drive and "no longer available" in other.text


async def test_a_file_is_not_uploaded_to_another_host(start):
    world, room, card = await offered(start)
    sim, consent = world.sim, card.buttons[0].data
    async with TeamsSimulator() as stranger:
        context, info = consent["content"]["acceptContext"], stranger.files.upload_info(consent)
        value = {"action": "accept", "context": context, "uploadInfo": info}
        invoke = sim.activity(room, type="invoke", name="fileConsent/invoke", value=value)
        await sim.deliver(sim.signed(invoke))
        await world.settle()
    assert not stranger.calls and "outside Teams" in room.text
