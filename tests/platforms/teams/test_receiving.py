import json

import pytest

from gateway.simulators.room import Person
from gateway.simulators.teams import TeamsSimulator
from gateway.simulators.teams.simulator import BOT, TEAM
from tests.support.agent import text


async def send(world, room, person=None, **fields):
    delivery = await world.sim.deliver(world.sim.signed(world.sim.activity(room, person, **fields)))
    await world.settle()
    return delivery


def mention(account):
    return {"type": "mention", "mentioned": account, "text": f"<at>{account['name']}</at>"}


async def test_two_threads_of_one_channel_stay_apart(start):
    world = await start("teams")
    sim = world.sim
    first, second = sim.thread("19:ops@thread.tacv2"), sim.thread("19:ops@thread.tacv2")
    world.agent.script = lambda run: [20 * ("slow" in run.text), *text(f"Re: {run.text}")]
    await sim.say(first, "slow")
    await world.ask("quick", second)
    await world.ask("more", first, mention=False)
    threads = {
        word: next(run["threadId"] for run in world.agent.runs if word in run.text)
        for word in ("slow", "quick", "more")
    }
    assert threads["slow"] == threads["more"] != threads["quick"]
    assert [len(first.answers), len(second.answers)] == [2, 1]
    assert "quick" in second.text and "quick" not in first.text


@pytest.mark.parametrize("hears_everything", [True, False])
async def test_a_group_chat_is_answered_only_when_mentioned(start, hears_everything):
    world = await start("teams")
    world.sim.hears_everything = hears_everything
    room = await world.ask("lunch?", world.sim.group_chat(), mention=False)
    assert not world.agent.runs
    await world.ask("where?", room)
    assert len(room.answers) == 1
    assert ("lunch?" in json.dumps(world.agent.runs[0])) == hears_everything


async def test_only_the_bots_own_mention_is_removed_whatever_the_names(start):
    world = await start("teams")
    room, namesake = world.sim.group_chat(), {"id": "29:namesake", "name": BOT["name"]}
    await send(world, room, text="<at>Threadline</at> hi", entities=[mention(namesake)])
    assert not world.agent.runs
    words = "ask <at>Threadline</at> and <at>Threadline</at>&nbsp;tell me"
    await send(world, room, text=words, entities=[mention(namesake), {"bad": 1}, mention(BOT)])
    assert "ask @Threadline and tell me" in world.agent.runs[0].text


async def test_quoting_the_bot_addresses_it(start):
    world = await start("teams")
    quote = {"messageId": "5", "senderId": BOT["id"], "preview": "It leaves at 07:15."}
    entities = [{"type": "quotedReply", "quotedReply": quote}]
    await send(world, world.sim.group_chat(), text='<quoted messageId="5"/>why?', entities=entities)
    asked = world.agent.runs[0].text
    assert "why?" in asked and "07:15" in asked and "<quoted" not in asked


async def test_the_same_id_in_two_chats_is_two_messages(start):
    world = await start("teams")
    for room in (world.sim.room(), world.sim.room()):
        await send(world, room, id="1700", text="hi")
        await send(world, room, id="1700", text="hi")
    assert len(world.agent.runs) == 2


async def test_events_of_no_use_are_acknowledged(start):
    world = await start("teams")
    room = world.sim.room()
    kinds = ("messageUpdate", "messageDelete", "messageReaction", "conversationUpdate", "typing")
    events = [{"type": kind, "text": "hi"} for kind in kinds]
    events += [{"type": "invoke", "name": "task/fetch"}]
    events += [{"from": BOT, "text": "an echo"}]
    assert {(await send(world, room, **each)).status for each in events} == {200}
    assert not world.agent.runs and not room.answers


async def test_only_named_people_of_its_own_tenant_are_admitted_by_default(start):
    world = await start("teams")
    sim = world.sim
    guest = sim.account(sim.person("Guest"))
    await world.ask("hi", sim.room(Person("outsider-1", "Vera", insider=False)))
    await send(
        world,
        sim.group_chat(),
        text="<at>Threadline</at> hi",
        entities=[mention(BOT)],
        **{"from": guest | {"tenantId": "other"}},
    )
    await send(world, sim.room(), text="hi", **{"from": {"id": "29:anonymous"}})
    assert not world.agent.runs


async def test_an_allow_list_names_directory_ids_and_teams(start):
    world = await start("teams", TEAMS_ALLOW=f"outsider-1,{TEAM}")
    sim = world.sim
    await world.ask("one", sim.room(Person("outsider-1", "Vera", insider=False)))
    await world.ask("two", sim.room(group=True))
    await world.ask("three", sim.room())
    assert [run.text.split()[-1] for run in world.agent.runs] == ["one", "two"]


@pytest.mark.parametrize("targeted_messages", [True, False])
async def test_a_targeted_message_never_shows_in_public(start, targeted_messages):
    sim = TeamsSimulator()
    sim.targeted_messages = targeted_messages
    sim.group_streaming = True
    world = await start(sim, TEAMS_GROUP_STREAMING="true")
    world.agent.will(1, text("Your salary is 4417.", pause=1))
    room = await world.ask("my salary, 4417?", sim.room(group=True), targeted=True)
    assert not room.answers and not room.typing_until
    private = [each.text for each in room.messages if each.only_for and not each.author]
    assert private == (["Your salary is 4417."] if targeted_messages else [])
    await world.ask("hello", room)
    assert "4417" not in json.dumps(world.agent.runs[-1]["messages"])
