import asyncio
import json

import pytest

from tests.support.agent import approval, text
from tests.support.configured import agent_tables
from tests.support.prompts import approved, choose
from tests.support.samples import PNG, file_event

ABC = agent_tables("red", "blue", "green")
AGENTS = ["red", "blue", "green"]


def last(room):
    return room.answers[-1].text


async def test_two_bots_and_three_agents_stay_apart(serve):
    routes = """
        [[routes]]
        account = "telegram/shop"
        agent = "blue"
        choices = ["green"]
        [[routes]]
        account = "telegram"
        agent = "red"
        choices = ["green"]
    """
    world = await serve(ABC + routes, agents=AGENTS, bots=["shop"])
    first, shop = world.sim, world.bots["shop"]
    here, there = first.room(), shop.room()
    assert here.id == there.id  # One person, and even their updates have the same numbers.
    for said_here, said_there in [("code 4417", "code 9020"), ("/use green",) * 2, ("A", "B")]:
        await first.say(here, said_here)
        await shop.say(there, said_there)
        await world.settle()
    assert (here.answers[0].text, last(here)) == ("red heard: code 4417", "green heard: A")
    assert (there.answers[0].text, last(there)) == ("blue heard: code 9020", "green heard: B")
    runs = [run for agent in world.agents.values() for run in agent.runs]
    assert len({run["threadId"] for run in runs}) == 4
    assert all(len(run["messages"]) == 1 for run in runs)

    await world.ask("/use blue", here)
    assert "no such agent here" in last(here)
    await world.restart()
    await world.ask("/use red", here)
    await world.ask("again", here)
    history = json.dumps(world.agents["red"].runs[-1]["messages"])
    assert "4417" in history and "9020" not in history and "green" not in history
    assert not first.refusals and not shop.refusals


async def test_one_accounts_secret_opens_no_other_webhook(serve):
    world = await serve(ABC, agents=AGENTS, bots=["shop"])
    shop = world.bots["shop"]
    delivery = await shop.deliver(shop.forged(shop.write(shop.room(), "hello")))
    assert delivery.status in (401, 403)


async def test_routes_go_by_topic_then_channel_then_user_in_the_files_order(serve):
    world = await serve(ABC, agents=AGENTS)
    sim, oren = world.sim, world.sim.people[1]
    group, elsewhere = sim.room(group=True), sim.room(group=True)
    topic, other_topic = sim.topic(group), sim.topic(group)
    await world.rewrite(f"""
        routes = [
            {{ channel = {group.id}, topic = {topic.topic}, agent = "green" }},
            {{ channel = "{group.id}", agent = "blue" }},
            {{ user = "telegram:{oren.id}", agent = "green" }},
        ]
        {ABC}""")
    for room, person, agent in [
        (topic, None, "green"),
        (other_topic, oren, "blue"),
        (group, None, "blue"),
        (elsewhere, oren, "green"),
        (elsewhere, None, "red"),
    ]:
        await world.ask("hi", room, person=person)
        assert last(room).startswith(agent)


@pytest.mark.parametrize("platform", ["telegram", "slack"])
async def test_a_route_can_lift_the_need_for_a_mention(serve, platform):
    world = await serve(ABC, platform, agents=AGENTS)
    free, usual = world.sim.room(group=True), world.sim.room(group=True)
    await world.rewrite(f'{ABC}[[routes]]\nchannel = "{free.id}"\nmention = false')
    for room in (free, usual):
        await world.ask("anyone there?", room, mention=False)
    assert "anyone there?" in last(free)
    assert not usual.answers


async def test_a_channels_chatter_is_still_not_stored(serve):
    world = await serve(ABC, "slack", agents=AGENTS)
    await world.ask("lunch?", world.sim.room(group=True), mention=False)
    assert await world.count("jobs") == 0


async def test_without_mentions_a_stranger_is_not_told_off_for_talking(serve):
    toml = ABC + "[[routes]]\nmention = false"
    world = await serve(toml, agents=AGENTS, TELEGRAM_ALLOW="1")
    room = await world.ask("lunch?", world.sim.room(group=True), mention=False)
    assert not room.answers


async def test_an_agents_users_are_checked_on_every_turn(serve):
    world = await serve(ABC, agents=AGENTS)
    ilka, oren, _ = world.sim.people
    await world.rewrite(ABC + f'description = "Pays *bills*"\nusers = [{ilka.id}]')
    room = world.sim.room(ilka, group=True)
    await world.ask("/agents", room, person=oren)
    assert "red (in use)" in last(room) and "green" not in last(room)
    await world.ask("/use green", room, person=oren)
    assert "You may not use the agent green." in last(room)
    await world.ask("/agents", room)
    assert "green: Pays *bills*" in last(room)
    await world.ask("/use Green", room)
    await world.ask("me too", room, person=oren)
    assert "You may not use the agent green." in last(room)

    world.agents["green"].will({"type": "RUN_ERROR", "message": "no"})
    await world.ask("pay", room)
    await world.rewrite(ABC + "users = []")
    await world.ask("/retry", room)
    assert "You may not use the agent green." in last(room)
    assert len(world.agents["green"].runs) == 1


async def test_an_approval_resumes_nothing_once_access_is_gone(serve):
    world = await serve(agent_tables("red"), agents=["red"])
    world.agents["red"].will(approval())
    room = await world.ask("tidy up")
    await world.rewrite(agent_tables("red") + "users = []")
    await choose(world, room, "Approve")
    assert "You may not use the agent red." in last(room)
    assert len(world.agents["red"].runs) == 1


async def test_listing_the_agents_leaves_a_prompt_open(serve):
    world = await serve(ABC, agents=AGENTS)
    world.agents["red"].will(approval())
    room = await world.ask("tidy up")
    prompt = room.answers[-1]
    await world.ask("/agents", room)
    await world.ask("/use nobody", room)
    await choose(world, room, "Approve", prompt)
    assert approved(world.agents["red"].runs[-1]) == [True]


async def test_where_commands_are_bare_only_an_agents_name_makes_use_a_command(serve):
    world = await serve(ABC, "slack", agents=AGENTS)
    room = await world.ask("use the blue one")
    await world.ask("use caution", room)
    assert [run.text for run in world.agents["red"].runs] == ["use the blue one", "use caution"]
    await world.ask("help", room)
    assert "use NAME" in last(room)

    world.agents["red"].will(5, text("done"))
    for words in ("slow", "and this", "use blue", "now you"):
        await world.sim.say(room, words)
    await world.settle()
    assert last(room) == "blue heard: now you"
    assert last(await world.ask("a new thread", world.sim.beside(room))).startswith("blue")


async def test_a_chosen_agent_that_is_removed_gives_way_to_the_route(serve):
    world = await serve(ABC, agents=AGENTS)
    room = await world.ask("/use green")
    await world.rewrite(agent_tables("red", "blue"))
    assert last(await world.ask("hi", room)) == "red heard: hi"


async def test_with_one_agent_the_help_offers_no_choice(start):
    world = await start("telegram")
    assert "/use" not in last(await world.ask("/help"))


async def test_overlapping_runs_on_two_whatsapp_numbers_keep_their_recipients(serve):
    world = await serve(agent_tables("red"), "whatsapp", agents=["red"], bots=["shop"])
    first, shop, agent = world.sim, world.bots["shop"], world.agents["red"]
    here, there, other = first.room(), shop.room(), shop.room()
    assert here.id == there.id
    agent.will(30, text("Slow."), file_event(PNG), approval())
    await first.say(here, "my locker code is 4417")
    await asyncio.sleep(5)
    await shop.say(other, "hello")
    await shop.say(there, "and here")
    await world.settle()
    assert (other.text, there.text) == ("red heard: hello", "red heard: and here")
    assert [bool(each.files or each.buttons) for each in here.answers] == [False, True, True]
    assert len({run["threadId"] for run in agent.runs}) == 3
    assert "4417" not in str(agent.runs[1:])
