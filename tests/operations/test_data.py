"""What is kept, for how long, and what is left in the folder's bytes once it is erased."""

import asyncio
import stat

import pytest

from gateway.simulators import PLATFORMS
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from tests.support.agent import HANG_UP, approval, text
from tests.support.clock import leap
from tests.support.prompts import choose
from tests.support.samples import PDF, file_event

DAY = 86_400
API_TOKEN = "an-api-token-that-is-long-enough"
SECRET_FILE = Upload("hers.pdf", "application/pdf", b"%PDF-1.4 HERS-file")


def left_in(world, *marks):
    files = [path.read_bytes() for path in world.folder.rglob("*") if path.is_file()]
    return [mark for mark in marks if any(mark.encode() in data for data in files)]


async def pass_days(world, days):
    await leap(days * DAY)
    await asyncio.sleep(5)
    await world.settle()


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_forgetting_a_person_leaves_no_byte_of_theirs(start, threadline, platform):
    world = await start(platform)
    other, room = await world.ask("KEPT words"), world.sim.room()
    first = world.sim.write(room, "HERS-question", files=[SECRET_FILE])
    world.agent.will(text("HERS-answer"), file_event(SECRET_FILE))
    await world.sim.deliver(first)
    await world.settle()
    world.agent.will(text("HERS-cut"), HANG_UP)
    await world.ask("HERS-dead-letter", room)
    world.agent.will(approval(arguments={"path": "HERS-prompt"}))
    await world.ask("clean up", room)
    marks = ("HERS-", "hers.pdf", room.person.id)
    assert left_in(world, *marks) == list(marks)

    assert (await threadline(world, "forget", "--person", room.person.id))[0] == 1
    assert left_in(world, *marks) == list(marks)
    assert (await threadline(world, "forget", "--person", room.person.id, "--yes"))[0] == 0
    assert not left_in(world, *marks)

    await world.sim.deliver(first)
    await world.settle()
    assert len(world.agent.runs) == 4
    await world.ask("again", room)
    assert len(world.agent.runs[-1]["messages"]) == 1
    await world.ask("again", other)
    assert "KEPT" in str(world.agent.runs[-1]["messages"])


@pytest.mark.parametrize("platform", ["slack", "telegram"])
async def test_a_person_who_was_only_overheard_can_be_forgotten(start, threadline, platform):
    world = await start(platform)
    room, bystander = world.sim.room(group=True), world.sim.people[1]
    await world.ask("HERS-aside", room, person=bystander, mention=False)
    await world.ask("what do you think?", room)
    assert "HERS-aside" in world.agent.runs[0].text
    await pass_days(world, 9)
    await threadline(world, "forget", "--person", bystander.id, "--yes")
    assert not left_in(world, "HERS-", bystander.name)


async def test_what_others_wait_to_ask_survives_a_persons_erasure(start, threadline):
    world = await start("slack")
    world.agent.will(approval())
    room = await world.ask("HERS-question", world.sim.room(group=True))
    await world.ask("my turn", room, person=world.sim.people[1])
    await threadline(world, "forget", "--person", room.person.id, "--yes")
    await world.settle()
    assert "my turn" in world.agent.runs[1].text


async def test_an_approver_can_be_forgotten(start, threadline):
    world = await start("slack", SLACK_APPROVERS="*")
    world.agent.will(approval())
    room, approver = await world.ask("go", world.sim.room(group=True)), world.sim.people[1]
    await choose(world, room, "Approve", person=approver)
    await threadline(world, "forget", "--person", approver.id, "--yes")
    assert not await world.count("prompts")


async def test_a_person_is_found_by_their_phone_number(start, threadline):
    world = await start("whatsapp")
    room = await world.ask("HERS-question")
    phone = world.sim.phones[room.person.id]
    await threadline(world, "forget", "--person", phone, "--yes")
    assert not left_in(world, "HERS-", phone, room.person.id)


async def test_a_channels_id_stands_for_all_of_its_threads(start, threadline):
    world = await start("slack")
    room = await world.ask("HERS-one", world.sim.room(group=True))
    await world.ask("HERS-two", world.sim.beside(room))
    await world.ask("KEPT", world.sim.room(group=True))
    await threadline(world, "forget", "--conversation", room.id, "--yes")
    assert left_in(world, "HERS-", "KEPT") == ["KEPT"]


async def test_what_a_crash_left_of_a_file_goes_with_any_erasure(start, threadline):
    world = await start("telegram")
    room = await world.ask(files=[PDF])
    stored = next((world.folder / "files").iterdir())
    stored.with_suffix(".0a1b2c3d").write_bytes(SECRET_FILE.data)
    await leap(120)
    await threadline(world, "forget", "--person", room.person.id, "--yes")
    assert not left_in(world, "HERS-")


async def test_a_run_in_progress_writes_nothing_back(start, threadline, monkeypatch):
    monkeypatch.setattr("gateway.operations.erasure._PATIENCE_SECONDS", 0)
    world = await start("telegram")
    world.agent.will(text("HERS-first HERS-second", pause=20))
    room = world.sim.room()
    await world.sim.say(room, "HERS-question")
    await asyncio.sleep(5)
    await threadline(world, "forget", "--conversation", room.id, "--yes")
    await world.settle()
    assert not left_in(world, "HERS-")
    assert "You said: again" in (await world.ask("again", room)).text


@pytest.mark.parametrize("named", [("--person", "ilka"), ("--conversation", "a b")])
async def test_an_api_caller_can_be_forgotten(start, threadline, call, named):
    world = await start("telegram", THREADLINE_API_TOKEN=API_TOKEN)
    for words, session, user in (("HERS-", "a b", "ilka"), ("KEPT", "a b notices", "oren")):
        world.agent.will(text(words), file_event(SECRET_FILE if user == "ilka" else PDF))
        asked = {"prompt": words, "session_id": session, "user_id": user}
        assert (await call(world, "/api/v1/chat", API_TOKEN, asked))[0] == 200
    await world.settle()
    await threadline(world, "forget", *named, "--yes")
    assert left_in(world, "HERS-", "ilka", "KEPT") == ["KEPT"]


async def test_finished_rows_are_pruned_after_the_dedup_window_and_conversations_stay(start):
    world = await start("telegram")
    world.sim.faults.append(Fault("throttle"))
    room, group = await world.ask("KEPT"), world.sim.room(group=True)
    for number in range(210):
        await world.sim.say(group, f"overheard {number}", mention=False)
    world.agent.will(HANG_UP)
    await world.ask()
    await pass_days(world, 7.9)
    assert await world.count("jobs") == 212
    await pass_days(world, 0.2)
    assert await world.count("jobs") == await world.count("jobs WHERE state = 'failed'") == 1
    for rows in ("rate_blocks", "pauses", "leases", "memory WHERE expires_at IS NOT NULL"):
        assert not await world.count(rows)
    await pass_days(world, 400)
    assert not await world.count("jobs") + await world.count("checkpoints")
    await world.ask("again", room)
    assert "KEPT" in str(world.agent.runs[-1]["messages"])


async def test_a_retention_period_erases_idle_conversations_only(start, call):
    world = await start("telegram", THREADLINE_RETENTION_DAYS="2", THREADLINE_API_TOKEN=API_TOKEN)
    idle, active = await world.ask("HERS-question", files=[SECRET_FILE]), await world.ask("KEPT")
    world.agent.will(HANG_UP)
    await world.ask("HERS-dead-letter", idle)
    asked = {"prompt": "HERS-api", "session_id": "s", "user_id": "ilka"}
    assert (await call(world, "/api/v1/chat", API_TOKEN, asked))[0] == 200
    await pass_days(world, 1.5)
    await world.ask("still here", active)
    assert left_in(world, "HERS-file", "HERS-api") == ["HERS-file", "HERS-api"]
    await pass_days(world, 1)
    assert left_in(world, "HERS-", "KEPT") == ["KEPT"]
    assert await world.count("jobs") == 5


def open_to_others(folder):
    return [each.name for each in (folder, *folder.rglob("*")) if each.stat().st_mode & 0o077]


async def test_the_data_folder_is_private_even_if_it_was_not(start):
    world = await start("telegram")
    await world.ask(files=[PDF])
    assert (world.folder / "threadline.db-wal").exists()
    assert not open_to_others(world.folder)
    await world.stop()
    for path in (world.folder, *world.folder.iterdir()):
        path.chmod(0o755)
    await world.start()
    assert not open_to_others(world.folder)


async def test_a_folder_that_holds_other_things_keeps_its_mode(start, tmp_path):
    (home := tmp_path / "home").mkdir()
    home.chmod(0o755)
    (home / "notes.txt").touch(mode=0o600)
    await (await start("telegram", THREADLINE_DATA_DIR=str(home))).ask(files=[PDF])
    assert stat.S_IMODE(home.stat().st_mode) == 0o755
    assert open_to_others(home) == ["home"]
