import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from tests.platforms.meta.support import ALL, HOUR, failures, sends, stored, switched
from tests.support.agent import approval, form, text, tool
from tests.support.clock import leap, until
from tests.support.samples import file_event

everywhere = pytest.mark.parametrize("platform", ALL)


@everywhere
async def test_statuses_and_echoes_of_an_answer_start_nothing(start, platform):
    world = await start(platform)
    room = await world.ask("hi")
    await until(lambda: len(world.sim.reported) == (3 if platform == "whatsapp" else 1))
    await world.settle()
    assert {each.status for each in world.sim.reported} == {200}
    assert (len(world.agent.runs), len(sends(world.sim))) == (1, 1)
    assert stored(world, "SELECT lane FROM conversations") == [f"{platform} {room.id}"]


@everywhere
async def test_progress_shows_as_typing_and_costs_no_message(start, platform):
    world = await start(platform)
    room = world.sim.room()
    world.agent.will(text("Looking."), tool("search", seconds=20), text("Found it."))
    await world.sim.say(room, "find it")
    await until(lambda: room.typing, 2)
    assert not room.answers
    await world.settle()
    [answer] = room.answers
    assert answer.text.split() == ["Looking.", "Found", "it."]
    assert not room.typing


@everywhere
@pytest.mark.parametrize(("reports", "copies"), [(True, 1), (False, 2)])
async def test_a_send_without_a_response_is_repeated_unless_reported(
    start, platform, reports, copies
):
    world = await start(switched(platform, reports=reports))
    world.sim.faults.append(Fault("lost"))
    room = await world.ask("hi")
    assert [each.text for each in room.answers] == ["You said: hi"] * copies


@everywhere
async def test_a_message_redelivered_after_the_window_is_recorded_as_undeliverable(start, platform):
    world = await start(platform)
    room = world.sim.room()
    late = world.sim.write(room, "hi")
    await leap(25 * HOUR)
    await world.sim.deliver(late)
    await world.settle()
    assert not sends(world.sim)
    assert not world.sim.refusals
    [failure] = failures(world)
    assert "24-hour window" in failure
    assert (await world.ask("again", room)).text == "You said: again"


@everywhere
async def test_a_tap_opens_the_window_again(start, platform):
    world = await start(platform)
    world.agent.will(approval())
    room = await world.ask()
    await leap(24 * HOUR - 60)
    world.agent.will(120, text("Done."))
    await world.sim.press(room, room.answers[-1], "Approve")
    await world.settle()
    assert room.answers[-1].text.endswith("Done.")
    assert not failures(world)


@everywhere
@pytest.mark.parametrize("count", [2, 7])
async def test_long_labels_that_begin_alike_stay_distinct(start, platform, count):
    world = await start(platform)
    rooms = [f"Переговорная комната 🦜🦜🦜 на этаже {floor}" for floor in range(count)]
    world.agent.will(form({"room": {"type": "string", "enum": rooms}}, ["room"]))
    room = await world.ask()
    prompt = room.answers[-1]
    labels = [button.label for button in prompt.buttons]
    assert len(set(labels)) == len(labels) >= count
    await world.sim.press(room, prompt, labels[1])
    await world.settle()
    assert world.agent.runs[-1]["resume"][0]["payload"] == {"room": rooms[1]}
    assert not world.sim.refusals


@pytest.mark.parametrize("platform", ["whatsapp", "messenger"])
@pytest.mark.parametrize("counts_code_points", [False, True])
async def test_emoji_fit_however_characters_are_counted(start, platform, counts_code_points):
    world = await start(switched(platform, counts_code_points=counts_code_points))
    world.agent.will(text("🦜" * 3000))
    room = await world.ask()
    assert "".join(each.text for each in room.answers) == "🦜" * 3000
    assert not world.sim.refusals


@pytest.mark.parametrize(
    ("platform", "name", "mime_type", "size", "reason"),
    [
        ("whatsapp", "all.zip", "application/zip", 10, "does not take files of its type"),
        ("whatsapp", "map.png", "image/png", 5_000_001, "limit of 5 MB"),
        ("instagram", "notes.txt", "text/plain", 10, "does not take files of its type"),
    ],
)
async def test_the_user_is_told_of_a_file_that_the_platform_cannot_take(
    start, platform, name, mime_type, size, reason
):
    world = await start(platform)
    world.agent.will(text("Here."), file_event(Upload(name, mime_type, bytes(size))))
    room = await world.ask()
    assert name in room.text
    assert reason in room.text
    assert not world.sim.refusals


@pytest.mark.parametrize(
    ("platform", "name", "mime_type", "arrives_as"),
    [
        ("whatsapp", "år.csv", "text/csv", "år.csv"),
        ("whatsapp", "note.ogg", "audio/ogg", "note.ogg"),
        ("messenger", "all.zip", "application/zip", "all.zip"),
        ("instagram", "år.pdf", "application/pdf", "_r.pdf"),
    ],
)
async def test_files_are_sent_in_a_form_that_the_platform_takes(
    start, platform, name, mime_type, arrives_as
):
    world = await start(platform)
    world.agent.will(file_event(Upload(name, mime_type, b"a,b")))
    room = await world.ask()
    assert [(f.name, f.data) for each in room.answers for f in each.files] == [(arrives_as, b"a,b")]
