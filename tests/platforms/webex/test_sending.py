import itertools

import pytest

from gateway.simulators.room import Upload
from gateway.simulators.simulator import Fault
from gateway.simulators.webex import WebexSimulator
from tests.support.agent import approval, form, text, tool
from tests.support.clock import leap, until
from tests.support.samples import file_event


def is_post(call):
    return call.name == "POST /messages"


def card_in(room):
    return next(each for each in room.answers if each.buttons)


async def test_a_long_run_streams_within_ten_edits_and_ends_whole(start):
    world = await start("webex")
    answer = " ".join(f"word{number}" for number in range(300))
    world.agent.will(tool("search", seconds=5), text(answer, pause=1))
    (message,) = (await world.ask()).answers
    assert message.text == answer
    assert 5 <= message.edits <= 10
    gaps = [b[0] - a[0] for a, b in itertools.pairwise(message.versions)]
    assert gaps[-2] > 3 * gaps[1]
    assert not world.sim.refusals


async def test_edits_spent_before_a_restart_still_count(start):
    world = await start("webex", THREADLINE_GRACE_SECONDS="0")
    answer = " ".join(f"word{number}" for number in range(100))
    world.agent.script = lambda run: text(answer, pause=1)
    room = world.sim.room()
    await world.sim.say(room, "hello")
    await until(lambda: room.answers and room.answers[0].edits >= 6, 100)
    await world.restart()
    await world.settle()
    assert room.text == answer
    assert not world.sim.refusals


async def test_a_refused_last_edit_becomes_a_new_message(start):
    world = await start("webex")
    world.agent.will(text("The ferry leaves at"), 30, text("07:15."))
    room = world.sim.room()
    await world.sim.say(room, "when?")
    await until(lambda: "leaves at" in room.text)
    room.answers[0].edits = 10
    await world.settle()
    assert [each.text.split() for each in room.answers] == [
        ["The", "ferry", "leaves", "at", "07:15."]
    ]
    assert room.deleted == 1


async def test_an_oversized_code_block_is_split_between_lines_and_fenced_again(start):
    world = await start("webex")
    lines = [f"{number:03} ".ljust(40, "x") for number in range(400)]
    world.agent.will(text("```\n" + "\n".join(lines) + "\n```", size=2000))
    room = await world.ask()
    assert len(room.answers) >= 3
    for message in room.answers:
        assert len(message.body.encode()) <= 7439
        assert message.body.startswith("```")
        assert message.body.rstrip().endswith("```")
    assert room.text.splitlines() == lines
    assert not world.sim.refusals


async def test_mentions_split_across_deltas_notify_nobody(start):
    world = await start("webex")
    answer = "Hi <@all> and <@personEmail:oren@alder.example|Oren>\nsecond line"
    world.agent.will(text(answer, size=3, pause=0.5))
    room = await world.ask("hello", world.sim.room(group=True))
    assert not room.pings
    assert room.text.startswith("Hi <@all> and")


@pytest.mark.parametrize("cards_editable", [True, False])
async def test_a_card_stays_in_its_thread_and_is_retired(start, cards_editable):
    sim = WebexSimulator()
    sim.cards_editable = cards_editable
    world = await start(sim)
    room, oren = sim.room(group=True), sim.people[1]
    await sim.say(room, "the disk is full", mention=False)
    world.agent.will(text("Let me tidy."), approval("delete_files", {"note": "<@all>"}))
    await world.ask("clean up", room, person=oren)
    card = card_in(room)
    world.agent.will(text("Deleted."))
    await sim.press(room, card, "Approve", person=oren)
    await world.settle()
    assert world.agent.runs[1]["resume"][0]["payload"]["approved"] is True
    assert "Approved by Oren" in room.text
    assert "Deleted." in room.text
    assert not any(each.buttons for each in room.answers)
    assert (card in room.answers) == cards_editable
    parents = {call.arguments.get("parentId") for call in sim.calls if is_post(call)}
    assert parents == {room.messages[0].id}
    assert not room.pings


async def test_retiring_a_card_goes_on_after_a_wait_in_the_middle(start):
    sim = WebexSimulator()
    sim.cards_editable = False
    world = await start(sim)
    world.agent.will(approval())
    room = await world.ask()
    sim.faults.append(
        Fault("throttle", when=lambda call: is_post(call) and "attachments" in call.arguments)
    )
    await sim.press(room, card := card_in(room), "Deny")
    await world.settle()
    assert room.text.count("Denied by") == 1
    assert card not in room.answers
    assert not sim.faults[0].times


async def test_a_form_comes_back_typed_though_webex_sends_strings(start):
    world = await start("webex")
    days = {"type": "array", "items": {"enum": ["Mon", "Tue", "Wed"]}, "title": "Days"}
    world.agent.will(form({"seats": {"type": "integer", "title": "Seats"}, "days": days}))
    room = await world.ask()
    card = card_in(room)
    values = {"Seats": "6", "Days": ["Mon", "Wed"]}
    await world.sim.press(room, card, card.buttons[0].label, values=values)
    await world.settle()
    assert world.agent.runs[1]["resume"][0]["payload"] == {"seats": 6, "days": ["Mon", "Wed"]}


async def test_a_bystander_or_made_up_inputs_approve_nothing(start):
    world = await start("webex")
    sim = world.sim
    world.agent.will(approval())
    room = await world.ask("clean up", sim.room(group=True))
    card = card_in(room)
    await sim.press(room, card, "Approve", person=sim.people[1])
    for inputs in ({}, {"approved": True}, dict.fromkeys(card.buttons[0].data["data"], "guess")):
        await sim.submit(room, card, inputs)
    await world.settle()
    assert len(world.agent.runs) == 1
    assert card.buttons


@pytest.mark.parametrize(
    ("group", "echoes", "lists_own_posts", "copies"),
    [
        (False, False, False, 1),
        (True, True, False, 1),
        (True, False, True, 1),
        (True, False, False, 2),
    ],
)
async def test_a_lost_response_is_looked_up_where_it_can_be(
    start, group, echoes, lists_own_posts, copies
):
    sim = WebexSimulator()
    sim.echoes, sim.lists_own_posts = echoes, lists_own_posts
    world = await start(sim)
    sim.faults.append(Fault("lost"))
    world.agent.will(text("Done.", size=9))
    room = await world.ask("hello", sim.room(group=group))
    assert [each.text for each in room.answers] == ["Done."] * copies


@pytest.mark.parametrize("group", [False, True])
@pytest.mark.parametrize("kind", ["outage", "lost"])
async def test_an_identical_earlier_message_is_not_taken_for_a_doubtful_one(start, group, kind):
    world = await start("webex")
    paragraph = "same " * 1200
    posts = itertools.count(1)
    world.sim.faults.append(Fault(kind, when=lambda call: is_post(call) and next(posts) == 2))
    world.agent.will(text("\n\n".join([paragraph.strip()] * 3), size=20_000))
    room = await world.ask("hello", world.sim.room(group=group))
    assert room.text.count("same") == 3600


@pytest.mark.parametrize("group", [False, True])
async def test_a_card_and_a_file_whose_responses_are_lost_appear_once(start, group):
    world = await start("webex")
    for part in ("attachments", "files"):
        world.sim.faults.append(Fault("lost", when=lambda call, part=part: part in call.arguments))
    world.agent.will(file_event(Upload("ferries ø.csv", "text/csv", b"a,b\n")), approval())
    room = await world.ask("hello", world.sim.room(group=group))
    assert [file.name for each in room.answers for file in each.files] == ["ferries ø.csv"]
    await world.sim.press(room, card_in(room), "Approve")
    await world.settle()
    assert len(world.agent.runs) == 2
    assert not any(each.buttons for each in room.answers)


async def test_an_hours_wait_in_html_is_kept(start):
    world = await start("webex")
    world.sim.faults.append(Fault("throttle", seconds=3600))
    world.agent.will(text("Done.", size=9))
    room = world.sim.room()
    await world.sim.say(room, "hello")
    refused = await until(lambda: next((call for call in world.sim.calls if call.fault), None))
    await leap(3590)
    await until(lambda: room.text == "Done.")
    assert room.answers[0].versions[0][0] >= refused.at + 3600
