import asyncio
import re
import time

import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from gateway.simulators.slack.state import failure
from tests.support.agent import approval, form, text, tool
from tests.support.clock import until
from tests.support.samples import file_event


def words(count):
    return " ".join(f"w{number:05}" for number in range(count))


def on(name):
    return lambda call: call.name == name


def assert_whole(room, answer):
    assert room.text.split() == answer.split()
    assert not any(message.streaming for message in room.answers)


async def test_the_first_word_shows_at_once_and_the_rest_follows_closely(start):
    world = await start("slack")
    world.agent.will(text(words(100), pause=0.03))
    asked = time.time()
    room = await world.ask(room=world.sim.room(group=True))
    (message,) = room.answers
    times = [at for at, _ in message.versions]
    assert times[0] - asked < 0.1
    assert 9 <= len(times) <= 13
    assert_whole(room, words(100))
    assert not world.sim.refusals


async def test_a_long_run_moves_on_before_its_stream_expires(start):
    world = await start("slack")
    world.agent.will(text(words(40), pause=10))
    room = await world.ask()
    assert len(room.answers) == 2
    assert_whole(room, words(40))
    assert not world.sim.refusals


@pytest.mark.parametrize(
    "switch", [{"stream_seconds": 5}, {"stream_bytes": 3000}, {"stream_bytes": 12_000}]
)
async def test_the_answer_is_whole_whatever_a_stream_really_holds(start, switch):
    world = await start("slack")
    vars(world.sim).update(switch)
    world.agent.will(text(words(1400), pause=0.2, size=200))
    assert_whole(await world.ask(), words(1400))


@pytest.mark.parametrize("limit", [4000, 12_000])
async def test_without_streams_no_edit_is_over_the_limit_of_an_update(start, limit):
    world = await start("slack")
    world.sim.can_stream, world.sim.update_markdown_bytes = False, limit
    world.agent.will(text(words(1360), pause=0.3, size=200))
    room = await world.ask()
    assert_whole(room, words(1360))
    assert len(room.answers) == 3
    assert room.answers[0].edits
    assert {call.name for call in world.sim.refusals} == {"chat.startStream"}


async def test_a_post_whose_response_is_lost_is_found_and_not_repeated(start):
    world = await start("slack")
    world.sim.can_stream = False
    posts = on("chat.postMessage")
    second = Fault("lost", when=lambda call: posts(call) and len(call.room.answers) == 1)
    world.sim.faults.append(second)
    world.agent.will(text(words(1360), size=10_000))
    room = await world.ask()
    assert_whole(room, words(1360))
    assert not second.times
    assert len(world.sim.calls_to("chat.postMessage")) == 3


@pytest.mark.parametrize("method", ["chat.startStream", "chat.appendStream", "chat.stopStream"])
async def test_a_stream_call_whose_response_is_lost_doubles_nothing(start, method):
    world = await start("slack")
    world.sim.faults.append(fault := Fault("lost", when=on(method)))
    world.agent.will(text(words(30), pause=0.1))
    assert_whole(await world.ask(), words(30))
    assert not fault.times


async def test_a_lost_stream_that_cannot_be_recognised_leaves_no_hole(start):
    world = await start("slack")
    world.sim.shows_streaming_state = False
    world.sim.faults.append(Fault("lost", when=on("chat.startStream")))
    world.agent.will(text(words(30), pause=0.1))
    assert (await world.ask()).answers[-1].text == words(30)


async def test_a_429_stops_its_method_for_the_whole_wait(start):
    world = await start("slack")
    world.sim.faults.append(Fault("throttle", seconds=20, when=on("chat.appendStream")))
    world.agent.will(text(words(30), pause=1))
    assert_whole(await world.ask(), words(30))
    refused, following, *_ = world.sim.calls_to("chat.appendStream")
    assert following.at - refused.at >= 20


async def test_tool_calls_are_task_cards(start):
    world = await start("slack")
    world.agent.will(tool("search", seconds=2), tool("<!channel>", seconds=2), text("Found."))
    room = world.sim.room()
    await world.sim.say(room, "find it")
    await until(lambda: room.answers and room.answers[0].tasks)
    assert [task.status for task in room.answers[0].tasks.values()] == ["running"]
    await world.settle()
    (message,) = room.answers
    assert [task.status for task in message.tasks.values()] == ["done", "done"]
    assert (message.text, room.pings) == ("Found.", [])


async def test_any_number_of_tool_calls_fits_beside_a_full_message(start):
    world = await start("slack")
    steps = [tool(f"step_{number}_{'x' * 200}", seconds=0.1) for number in range(70)]
    world.agent.will(*steps, text(words(1300), pause=0.1, size=500))
    room = await world.ask()
    assert_whole(room, words(1300))
    assert {task.status for task in room.answers[0].tasks.values()} == {"done"}
    assert not world.sim.refusals


async def test_a_mention_cannot_form_across_two_appends(start):
    world = await start("slack")
    world.agent.will(
        text("Hi <!channel> and <@U00000001>, ![x](https://a.example/x)", pause=0.4, size=1)
    )
    room = await world.ask()
    assert "channel" in room.text
    assert not room.pings


@pytest.mark.parametrize("ending", ["error", "no text", "stop", "hanging send"])
async def test_the_status_is_cleared_however_the_run_ends(start, ending):
    world = await start("slack")
    room = world.sim.room()
    last = {"error": {"type": "RUN_ERROR", "message": "x"}, "no text": 0, "stop": 600}
    world.agent.will(2, last.get(ending, text("Late.")))
    if ending == "hanging send":
        world.sim.faults.append(Fault("hang"))
    await world.sim.say(room, "hello")
    await asyncio.sleep(1.9)
    assert room.status == "processing"
    if ending == "stop":
        await world.sim.press_stop(room)
    await until(lambda: room.status == "active", 5)
    await world.settle()
    assert not room.typing


async def test_an_app_that_is_not_an_agent_answers_without_a_status(start):
    world = await start("slack")
    world.sim.is_agent = False
    world.agent.will(2, text("Here."))
    assert (await world.ask()).text == "Here."


async def test_the_stop_button_obeys_the_requester_and_not_a_bystander(start):
    world = await start("slack")
    world.agent.will(text(words(500), pause=0.2))
    room = world.sim.room(group=True)
    await world.sim.say(room, "count")
    await asyncio.sleep(2)
    await world.sim.press_stop(room, world.sim.people[1])
    await until(lambda: "w00030" in room.text)
    await world.sim.press_stop(room)
    await until(lambda: world.agent.runs[0].ended, 1)
    await world.settle()
    shown = re.findall(r"w\d{5}", room.text)
    assert shown == words(len(shown)).split()
    assert room.status == "active"


async def test_the_bare_word_is_the_command(start):
    world = await start("slack")
    room = await world.ask("help", world.sim.room(group=True))
    assert "stop" in room.text
    assert not world.agent.runs


@pytest.mark.parametrize(
    "step", ["files.getUploadURLExternal", "upload", "files.completeUploadExternal"]
)
async def test_a_file_arrives_once_when_a_response_is_lost(start, step):
    world = await start("slack")
    world.sim.faults.append(Fault("lost", when=on(step)))
    world.agent.will(file_event(Upload("a.csv", "text/csv", b"a,b")))
    room = await world.ask()
    assert [file.data for message in room.answers for file in message.files] == [b"a,b"]


async def test_a_file_that_slack_refuses_is_explained(start):
    world = await start("slack")
    world.sim.scopes.remove("files:write")
    world.agent.will(file_event(Upload("a.csv", "text/csv", b"a,b")))
    assert "files:write" in (await world.ask()).text


async def test_a_bystander_is_refused_in_private_and_the_requester_decides(start):
    world = await start("slack")
    ilka, oren, _ = world.sim.people
    world.agent.will(approval(arguments={"path": "*a* <!here> ```"}))
    room = await world.ask("tidy up", world.sim.room(group=True))
    prompt = room.answers[-1]
    assert "*a* <!here> ```" in prompt.text
    assert (room.status, room.pings) == ("suspended", [])
    await world.sim.press(room, prompt, "Approve", person=oren)
    await world.settle()
    assert room.messages[-1].only_for == oren
    assert (len(world.agent.runs), len(prompt.buttons)) == (1, 2)
    await world.sim.press(room, prompt, "Approve", person=ilka)
    await world.settle()
    assert (len(world.agent.runs), prompt.buttons) == (2, [])
    assert "Approved by Ilka" in prompt.text
    assert room.status == "active"


FIELDS = {
    "city": {"type": "string", "title": "City", "default": "Oslo"},
    "nights": {"type": "integer", "title": "Nights"},
    "room": {"type": "string", "title": "Room", "enum": ["x" * 90 + "a", "x" * 90 + "b"]},
    "extras": {"type": "array", "title": "Extras", "items": {"enum": ["bike", "dog"]}},
}


async def test_a_form_is_a_modal(start):
    world = await start("slack")
    world.agent.will(form(FIELDS, required=["nights"]))
    room = await world.ask()
    await world.sim.press(room, room.answers[-1], "Fill in")
    modal = await until(lambda: room.messages[-1].inputs and room.messages[-1])
    assert [field.kind for field in modal.inputs] == ["text", "number", "choice", "choices"]
    values = {"Nights": "3", "Room": modal.inputs[2].choices[1], "Extras": ["bike", "dog"]}
    await world.sim.press(room, modal, "Submit", values=values)
    await world.settle()
    (answer,) = world.agent.runs[1]["resume"]
    assert answer["payload"] == {
        "city": "Oslo",
        "nights": 3,
        "room": "x" * 90 + "b",
        "extras": ["bike", "dog"],
    }
    assert modal not in room.messages
    assert not world.sim.refusals


async def test_a_modal_that_opened_too_late_can_be_opened_again(start):
    world = await start("slack")
    world.agent.will(form(FIELDS))
    room = await world.ask()
    world.sim.trigger_seconds, world.sim.latency = 0.01, 0.1
    await world.sim.press(room, prompt := room.answers[-1], "Fill in")
    await world.settle()
    assert [call.refusal for call in world.sim.refusals] == ["expired_trigger_id"]
    world.sim.trigger_seconds = 3
    await world.sim.press(room, prompt, "Fill in", values={"Nights": "1"})
    await world.settle()
    assert len(world.agent.runs) == 2


async def test_forty_people_at_once_fit_in_the_guaranteed_quotas(start):
    world = await start("slack")
    world.sim.latency = 0.05
    world.agent.script = lambda run: text(words(400), pause=0.5, size=140)
    rooms = [world.sim.room() for _ in range(40)]
    for room in rooms:
        await world.sim.say(room, "go")
        await asyncio.sleep(0.125)
    await asyncio.sleep(13)
    for room in rooms:
        assert_whole(room, words(400))
    assert not world.sim.refusals


async def test_markup_that_slack_refuses_goes_out_as_harmless_plain_text(start):
    world = await start("slack")
    sim = world.sim
    sim.can_stream = False
    sim.fault_response = lambda fault, call: failure("invalid_blocks")
    sim.faults.append(Fault("permanent", 99, when=lambda call: "markdown_text" in call.arguments))
    world.agent.will(text("Tell <!channel> that **a<b** & c, in the end.", pause=0.5))
    room = await world.ask()
    assert (room.text, room.pings) == ("Tell <!channel> that a<b & c, in the end.", [])
