"""The one mail that a run sends."""

import asyncio
import base64
import random

import pytest

from gateway.simulators.gmail import GmailSimulator
from gateway.simulators.gmail.mailbox import readable
from gateway.simulators.simulator import Fault
from runtime.files import FILE_EVENT
from tests.support.agent import text, tool


def file(name, data, mime_type="application/pdf"):
    value = {"name": name, "mimeType": mime_type, "data": base64.b64encode(data).decode()}
    return {"type": "CUSTOM", "name": FILE_EVENT, "value": value}


async def test_a_run_with_steps_and_several_messages_sends_one_mail_at_its_end(start):
    world = await start("gmail")
    steps = [{"type": "STEP_STARTED", "stepName": f"step{number}"} for number in range(40)]
    said = [text(f"{word} " * 100, pause=0.05) for word in ("one", "two", "three")]
    world.agent.will(steps, said[0], tool("search"), said[1], said[2])
    ended = []
    world.sim.on_call = lambda call: call.writes and ended.append(world.agent.runs[0].ended)
    room = await world.ask()
    assert ended == [True]
    assert room.text.split() == ["one"] * 100 + ["two"] * 100 + ["three"] * 100


async def test_two_subjects_from_one_sender_are_answered_each_in_its_own_thread(start):
    world = await start("gmail")
    sim, ilka = world.sim, world.sim.people[0]
    world.agent.script = lambda run: [30 if "Lease" in run.text else 0, *text("done")]
    lease, travel = sim.room(ilka, subject="Lease"), sim.room(ilka, subject="Travel")
    headers = {"Message-ID": "<a1@alder.example>", "References": "<a0@alder.example>"}
    await sim.say(lease, "first", headers=headers)
    await asyncio.sleep(2)
    await world.ask("second", travel)
    assert [mail.thread.room for mail in sim.sent] == [travel, lease]
    assert len({run["threadId"] for run in world.agent.runs}) == 2
    reply = sim.sent[1].mime
    assert (reply["Subject"], reply["In-Reply-To"]) == ("Re: Lease", "<a1@alder.example>")
    assert reply["References"] == "<a0@alder.example> <a1@alder.example>"


async def test_each_person_in_a_thread_has_their_own_memory_and_their_own_reply(start):
    world = await start("gmail")
    ilka, oren, _ = world.sim.people
    others = {"Cc": "all@alder.example", "Reply-To": "eve@birch.example"}
    room = await world.ask("my code is 4417", world.sim.room(ilka), headers=others)
    await world.ask(room=room, person=oren, headers=others)
    assert world.agent.runs[0]["threadId"] != world.agent.runs[1]["threadId"]
    assert [mail.mime["To"] for mail in world.sim.sent] == [ilka.id, oren.id]
    assert not room.pings


async def test_odd_subjects_and_ids_thread_and_add_no_header(start):
    world = await start("gmail")
    for headers in (
        {"Message-ID": f"<{'x' * 200}@alder.example>"},
        {"Subject": "=?utf-8?q?Hi=0D=0ABcc:_eve@birch.example?="},
        {"Subject": "=?utf-8?b?" + base64.b64encode(b"=?utf-8?q?a=0Ab?=").decode() + "?="},
        {"Subject": "=?utf-8?b?" + base64.b64encode("Ünï 🦜".encode() * 90).decode() + "?="},
        {"Subject": "RE: again"},
        {"Subject": None},
    ):
        room = await world.ask(headers=headers)
        assert len(room.answers) == 1, headers
        assert not room.pings
    assert readable(world.sim.sent[-2].mime["Subject"]) == "RE: again"
    assert not world.sim.refusals


async def test_a_reply_has_a_plain_and_an_html_version(start):
    world = await start("gmail")
    world.agent.will(text("**Due** <script>x</script> ![a](https://birch.example/pixel.png)"))
    room = await world.ask()
    plain, html = world.sim.sent[0].mime.get_payload()
    assert (plain.get_content_type(), html.get_content_type()) == ("text/plain", "text/html")
    assert plain.get_payload(decode=True).startswith(b"Due <script>x</script>")
    assert b"Due</" in html.get_payload(decode=True)
    assert b"<script" not in html.get_payload(decode=True)
    assert not room.pings


@pytest.mark.parametrize("blocks", [True, False])
async def test_files_go_in_the_same_mail_and_those_that_cannot_are_named(
    start, monkeypatch, blocks
):
    monkeypatch.setattr("adapters.gmail.compose.MAX_FILE_BYTES", 1_500_000)
    sim = GmailSimulator()
    sim.blocks_executables = blocks
    world = await start(sim)
    data = random.Random(1).randbytes(1_000_000)
    files = [file("Übersicht.pdf", data), file("second.pdf", data[1:]), file("set_up.EXE", b"MZ")]
    world.agent.will(text("Here."), files, file("a\r\nBcc: eve.txt", b"x", "text/plain\r\nBcc: e"))
    (reply,) = (await world.ask()).answers
    assert [each.data for each in reply.files] == [data, b"x"]
    assert (reply.files[0].name, reply.files[0].mime_type) == ("Übersicht.pdf", "application/pdf")
    assert "second.pdf is not attached" in reply.text
    assert "set_up.EXE is not attached" in reply.text
    assert not sim.refusals


@pytest.mark.parametrize(
    ("keeps_header", "replaces_id", "copies"),
    [(True, True, 1), (False, False, 1), (False, True, 2)],
)
async def test_a_send_whose_response_is_lost_is_found_by_either_mark(
    start, keeps_header, replaces_id, copies
):
    sim = GmailSimulator()
    sim.keeps_custom_headers, sim.replaces_message_id = keeps_header, replaces_id
    world = await start(sim)
    room = await world.ask("first")
    sim.faults.append(Fault("lost"))
    await world.ask("second", room)
    assert len(room.answers) == 1 + copies


async def test_a_thread_deleted_during_the_run_is_still_answered(start):
    world = await start("gmail")
    sim, room = world.sim, world.sim.room()
    sim.on_call = lambda call: call.name == "messages.get" and sim.mailbox.threads.pop(room.id)
    await world.ask(room=room)
    assert [mail.mime["To"] for mail in sim.sent] == [room.person.id]


async def test_a_crowd_is_answered_within_the_quota(start):
    world = await start("gmail")
    rooms = [world.sim.room() for _ in range(60)]
    await world.sim.deliver([world.sim.write(room, "hello") for room in rooms][-1])
    await world.settle()
    assert all(len(room.answers) == 1 for room in rooms)
    assert not world.sim.refusals
