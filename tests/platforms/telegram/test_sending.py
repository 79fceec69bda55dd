import asyncio
import base64
import time
from itertools import pairwise

import pytest

from gateway.simulators.simulator import Fault
from gateway.simulators.telegram.wire import bad_request
from runtime.files import FILE_EVENT
from tests.support.agent import approval, form, text, tool
from tests.support.clock import until


def calls(world, *endings):
    return [call for call in world.sim.calls if call.name.endswith(endings)]


def counted(words):
    return " ".join(f"w{number}" for number in range(words))


async def test_a_private_answer_streams_as_drafts_and_is_sent_once(telegram):
    world = await telegram()
    world.agent.will(text(counted(100), pause=0.05))
    room = await world.ask()
    drafts = calls(world, "Draft")
    assert len(drafts) >= 9
    assert len({call.arguments["draft_id"] for call in drafts}) == 1
    assert [call.name for call in world.sim.calls if call.writes] == ["sendRichMessage"]
    assert [each.text for each in room.answers] == [counted(100)]
    assert not world.sim.refusals


@pytest.mark.parametrize("counting", [True, False])
async def test_a_group_answer_quotes_the_question_and_grows_by_edits(telegram, counting):
    world = await telegram(edits_count=counting, edits_change_kind=counting)
    world.agent.will(text(counted(100), pause=1))
    room = await world.ask(room=world.sim.room(group=True))
    (answer,), (send,) = room.answers, calls(world, "Message")
    assert (answer.text, answer.edits > 10) == (counted(100), True)
    assert send.arguments["reply_parameters"]["message_id"] == int(room.messages[0].id)
    assert not world.sim.refusals


@pytest.mark.parametrize("rich", [True, False])
@pytest.mark.parametrize("group", [True, False])
async def test_a_long_streamed_answer_appears_once(telegram, group, rich):
    world = await telegram(rich=rich)
    lines = [f"line {number:03} ".ljust(45, "x") for number in range(200)]
    world.agent.will(text("\n".join(lines), size=46, pause=0.1))
    room = await world.ask(room=world.sim.room(group=group))
    assert room.text.split() == " ".join(lines).split()
    assert not room.deleted
    assert len(world.sim.refusals) == (not rich)


async def test_a_list_of_more_blocks_than_a_rich_message_holds_is_split(telegram):
    world = await telegram()
    items = [f"i{number}" for number in range(1200)]
    world.agent.will(text("".join(f"- {item}\n" for item in items), size=2000))
    room = await world.ask()
    assert room.text.split() == items
    assert not world.sim.refusals


async def test_a_server_without_rich_messages_is_asked_only_once(telegram):
    world = await telegram(rich=False)
    for _ in range(2):
        world.agent.will(text("**bold** words", pause=1))
        room = await world.ask()
        assert [each.body for each in room.answers] == ["<b>bold</b> words"]
    assert len(world.sim.refusals) == 1


@pytest.mark.parametrize(
    "switches", [{"drafts": False, "rich": False}, {"chats_take_drafts": False}]
)
async def test_without_drafts_a_private_answer_grows_by_edits(telegram, switches):
    world = await telegram(**switches)
    world.agent.will(text(counted(20), pause=0.5))
    room = await world.ask()
    assert [(each.text, each.edits > 3) for each in room.answers] == [(counted(20), True)]
    assert len(calls(world, "Draft")) <= 2


@pytest.mark.parametrize("renewing", [True, False])
async def test_a_draft_is_sent_again_through_a_long_tool_call(telegram, renewing):
    world = await telegram(drafts_renew=renewing)
    world.agent.will(text("Looking."), tool("search", seconds=100), text("Found."))
    room = await world.ask()
    drafts = calls(world, "Draft")
    assert max(later.at - call.at for call, later in pairwise(drafts)) < 30
    assert "search" in drafts[2].arguments["rich_message"]["markdown"]
    assert room.text.split() == ["Looking.", "Found."]


@pytest.mark.parametrize("switches", [{"drafts_count": True}, {"drafts_per_second": 1}])
async def test_answers_are_whole_under_stricter_draft_quotas(telegram, switches):
    world = await telegram(**switches)
    world.agent.script = lambda run: text(counted(6), pause=0.5)
    rooms = [world.sim.room() for _ in range(20)]
    await asyncio.gather(*(world.sim.say(room, "hi") for room in rooms))
    await world.settle()
    assert {room.text for room in rooms} == {counted(6)}
    assert bool(world.sim.refusals) == ("drafts_per_second" in switches)


@pytest.mark.parametrize("utf16", [True, False])
async def test_ordinary_messages_are_measured_in_utf16_units(telegram, utf16):
    world = await telegram(rich=False, counts_utf16=utf16)
    world.agent.will(text("🦜" * 3000))
    room = await world.ask()
    assert [len(each.text) <= 2048 for each in room.answers] == [True, True]
    assert "".join(each.text for each in room.answers) == "🦜" * 3000


async def test_markup_that_is_still_open_is_never_refused(telegram):
    world = await telegram(rich=False)
    start, _, _, end = text("x")
    pieces = ("Set **max_ro", "ws** so a<b & c", " (v1.2).")
    deltas = [[start | {"type": "TEXT_MESSAGE_CONTENT", "delta": each}, 4] for each in pieces]
    world.agent.will(start, *deltas, end)
    room = await world.ask(room=world.sim.room(group=True))
    assert [each.body for each in room.answers] == ["Set <b>max_rows</b> so a&lt;b &amp; c (v1.2)."]
    assert [call.name for call in world.sim.refusals] == ["sendRichMessage"]


async def test_text_whose_markup_is_refused_goes_out_plain_and_pings_nobody(telegram):
    world = await telegram()
    world.sim.fault_response = lambda fault, call: bad_request("can't parse entities").response
    marked = {"rich_message", "parse_mode"}
    world.sim.faults.append(Fault("permanent", 9, when=lambda call: marked & {*call.arguments}))
    world.agent.will(text("Ask **@oren_b** if a<b"))
    room = await world.ask()
    assert [each.text for each in room.answers] == ["Ask @oren_b if a<b"]
    assert not room.pings


@pytest.mark.parametrize("rich", [True, False])
async def test_an_answer_forges_no_button_and_fetches_nothing(telegram, rich):
    world = await telegram(rich=rich)
    button = '<tg-button-row><tg-button callback_data="x">Approve</tg-button></tg-button-row>'
    links = "![](https://alder.example/a.png) [you](tg://user?id=5) https://alder.example @oren_b"
    world.agent.will(text(f"{button}\n\n{links}", size=9, pause=0.3))
    room = await world.ask()
    assert "<tg-button" in room.text
    assert not room.answers[0].buttons
    assert not room.pings


@pytest.mark.parametrize("shared", [True, False])
async def test_one_wait_covers_all_topics_of_a_chat_and_no_other_chat(telegram, shared):
    world = await telegram(topics_share_quota=shared)
    sim = world.sim
    chat, other = sim.room(group=True), sim.room(group=True)
    topics = [sim.topic(chat), sim.topic(chat)]
    world.agent.script = lambda run: text(counted(30), pause=1)
    sim.faults.append(Fault("throttle", seconds=40, when=lambda call: "edit" in call.name))
    for topic in topics:
        await sim.say(topic, "go")
    (refused,) = await until(lambda: [call for call in sim.calls if call.fault])
    await world.ask(room=other)
    waiting = [call for call in sim.calls if refused.at < call.at < refused.at + 40]
    assert {call.room for call in waiting} == {other}
    assert [topic.text for topic in topics] == [counted(30)] * 2
    assert not sim.refusals


async def test_a_throttled_last_edit_is_made_later_in_place(telegram):
    world = await telegram()
    world.agent.will(text("The ferry leaves at 07:15.", size=19, pause=1))
    world.sim.faults.append(Fault("throttle", seconds=30, when=lambda call: "edit" in call.name))
    room = await world.ask(room=world.sim.room(group=True))
    (answer,) = room.answers
    assert answer.text == "The ferry leaves at 07:15."
    assert answer.versions[-1][0] - answer.versions[0][0] > 30


@pytest.mark.parametrize(("fault", "order"), [("slow", "abc"), ("lost", "abbc")])
async def test_a_part_is_repeated_only_if_no_response_comes_and_then_once(telegram, fault, order):
    world = await telegram(rich=False)
    world.agent.will(text("\n\n".join(letter * 4000 for letter in "abc"), size=20_000))

    def second(call):
        return call.writes and call.arguments.get("text", "").startswith("b")

    world.sim.faults.append(Fault(fault, times=9, seconds=20, when=second))
    room = await world.ask()
    assert "".join(each.text[0] for each in room.answers) == order


async def test_reasoning_results_and_errors_stay_out_of_every_call(telegram):
    world = await telegram()
    thought = {"type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "MARK-A"}
    failure = {"type": "RUN_ERROR", "message": "Traceback MARK-C"}
    steps = tool("look", result="MARK-B", seconds=2)
    world.agent.will(thought, 2, steps, 2, text("Checking your order."), 2, failure)
    room = await world.ask()
    ended = time.time()
    await asyncio.sleep(20)
    assert "Checking your order." in room.text
    assert "MARK" not in str([call.arguments for call in world.sim.calls])
    assert all(call.at <= ended for call in world.sim.calls)


async def test_the_stop_button_ends_the_run_and_keeps_the_text(telegram):
    world = await telegram()
    world.agent.will(text(counted(500), pause=0.2))
    room = world.sim.topic(world.sim.room())
    await world.sim.say(room, "count")
    await until(lambda: "w5" in room.text)
    await world.sim.press_stop(room)
    await until(lambda: world.agent.runs[0].ended, 1)
    await world.settle()
    assert room.text.startswith(counted(6))
    assert "w20" not in room.text
    assert not any(each.streaming for each in room.answers)


@pytest.mark.parametrize("ending", [[], [approval()]])
async def test_a_late_stop_leaves_the_next_answer_alone(telegram, ending):
    world = await telegram()
    sim, room = world.sim, world.sim.room()
    world.agent.will(text(counted(10), pause=0.2))
    await world.ask("count", room)
    late = [
        sim.update(stopped_message_generation={"chat": room.chat, "draft_id": room.draft_id})
        for _ in range(2)
    ]
    world.agent.will(text(counted(30), pause=0.2), *ending)
    await sim.say(room, "count again")
    await until(lambda: "w12" in room.text)
    for stop in late:  # One during the run, and one after it.
        await sim.deliver(stop)
        await world.settle()
    assert counted(30) in room.text
    assert "Stopped" not in room.text


async def test_an_answer_follows_its_group_to_the_supergroup(telegram):
    world = await telegram()
    old = world.sim.basic_group()
    world.agent.will(text(counted(20), pause=1))
    await world.sim.say(old, "count")
    await until(lambda: old.answers)
    new = await world.sim.migrate(old)
    await world.settle()
    assert [each.text for each in new.answers] == [counted(20)]


@pytest.mark.parametrize(
    ("data", "methods"),
    [(b"\x89PNG chart", ["sendPhoto"]), (b"no picture", ["sendPhoto", "sendDocument"])],
)
async def test_a_picture_goes_as_a_photo_or_else_as_a_document(telegram, data, methods):
    world = await telegram()
    file = {"name": "графік.png", "mimeType": "image/png", "data": base64.b64encode(data).decode()}
    world.agent.will({"type": "CUSTOM", "name": FILE_EVENT, "value": file})
    room = await world.ask()
    assert [call.name for call in calls(world, "Photo", "Document")] == methods
    files = [(file.name, file.data) for each in room.answers for file in each.files]
    assert files == [("графік.png", data)]


async def test_choices_behind_a_long_interrupt_id_fit_into_buttons(telegram):
    world = await telegram()
    labels = ["Утренний паром", "Дневной паром", "Вечерний паром"]
    field = {"ferry": {"type": "string", "enum": labels}}
    world.agent.will(form(field, ["ferry"], interrupt_id="i" * 120))
    room = await world.ask()
    prompt = room.answers[-1]
    assert [button.label for button in prompt.buttons][:3] == labels
    await world.sim.press(room, prompt, labels[1])
    await world.settle()
    (resume,) = world.agent.runs[1]["resume"]
    assert (resume["interruptId"], resume["payload"]) == ("i" * 120, {"ferry": labels[1]})
    assert not prompt.buttons
    assert not world.sim.api.clicks
    assert not world.sim.refusals


@pytest.mark.parametrize("in_time", [True, False])
async def test_a_bystander_is_told_alone_while_the_click_can_be_answered(telegram, in_time):
    world = await telegram(click_seconds=15 if in_time else -1)
    world.agent.will(approval(arguments={"note": "<b>@oren_b</b>"}))
    room = await world.ask(room=world.sim.room(group=True))
    prompt, bystander = room.answers[-1], world.sim.people[1]
    await world.sim.press(room, prompt, "Approve", person=bystander)
    await world.settle()
    assert room.messages[-1] is not prompt
    assert room.messages[-1].only_for == (bystander if in_time else None)
    assert "<b>@oren_b</b>" in prompt.text
    assert (len(world.agent.runs), len(prompt.buttons), room.pings) == (1, 2, [])
