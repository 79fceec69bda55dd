"""What Messenger and Instagram do alike."""

import pytest

from gateway.simulators.room import Upload
from tests.platforms.meta.support import PNG, ask_with, sends, stored, switched
from tests.support.agent import approval

pytestmark = pytest.mark.parametrize("platform", ["messenger", "instagram"])


async def test_an_echo_that_beats_its_send_or_comes_from_staff_starts_nothing(start, platform):
    world = await start(switched(platform, echoes_first=True))
    room = await world.ask("hi")
    await world.sim.deliver(world.sim.echo(room, {"text": "This is a colleague speaking."}))
    await world.settle()
    assert [each.status for each in world.sim.reported] == [200]
    assert (len(world.agent.runs), len(sends(world.sim))) == (1, 1)
    assert stored(world, "SELECT lane FROM conversations") == [f"{platform} {room.id}"]


async def test_what_is_not_said_to_the_bot_is_not_stored(start, platform):
    world = await start(platform)
    sim, room = world.sim, world.sim.room()
    entry = sim.entry(
        sim.item(room, reaction={"mid": "m_1", "action": "react", "emoji": "❤"}),
        sim.item(room, message_edit={"mid": "m_1", "text": "changed", "num_edit": 1}),
        sim.item(room, delivery={"mids": ["m_1"]}),
        sim.item(room, message={"mid": "m_1", "is_deleted": True}),
    )
    entry["standby"] = [sim.message(room, {"text": "for the other app"})]
    assert (await sim.deliver(sim.batch(entry))).status == 200
    assert stored(world, "SELECT id FROM jobs") == []


async def test_both_shapes_of_tap_settle_the_senders_own_approval(start, platform):
    world = await start(platform)
    sim = world.sim
    for label, approved in (("Approve", True), ("Deny", False)):
        world.agent.will(approval())
        room = await world.ask("clean up")
        payload = next(b.data["payload"] for b in room.answers[-1].buttons if b.label == label)
        if approved:
            tap = sim.item(room, postback={"title": label, "payload": payload})
        else:
            tap = sim.message(room, {"text": label, "quick_reply": {"payload": payload}})
        await ask_with(world, tap)
        await ask_with(world, tap)
        asked, resumed = world.agent.runs[-2:]
        assert resumed["threadId"] == asked["threadId"]
        assert resumed["resume"][0].get("payload", {}).get("approved", False) is approved
        assert label not in resumed.text
    assert len(world.agent.runs) == 4


async def test_get_started_is_a_first_message(start, platform):
    world = await start(platform)
    room = world.sim.room()
    item = world.sim.message(room, {})
    item["postback"] = {**item.pop("message"), "title": "Get Started", "payload": "GET_STARTED"}
    await ask_with(world, item)
    assert room.text == "You said: Get Started"


async def test_unfamiliar_attachments_become_notes_and_links_are_not_fetched(start, platform):
    world = await start(platform)
    sim, room = world.sim, world.sim.room()
    gone, link = {"url": f"{sim.url}/files/gone/story"}, {"url": f"{sim.url}/files/link/page"}
    for fields, expected in (
        ({"text": "in stock?", "attachments": [{"type": "ig_story", "payload": gone}]}, "404"),
        ({"attachments": [{"type": "hologram"}]}, "hologram"),
        ({"is_unsupported": True}, "cannot be read"),
        ({"attachments": [{"type": "image", "payload": {**link, "sticker_id": 3}}]}, "a sticker"),
        ({"attachments": [{"type": "fallback", "payload": link}]}, link["url"]),
        ({"attachments": [{"type": "fallback"}]}, "a shared link"),
    ):
        await ask_with(world, sim.message(room, fields))
        assert expected in world.agent.runs[-1].text
        assert fields.get("text", "") in world.agent.runs[-1].text
    assert [call.arguments["id"] for call in sim.calls if call.name == "download"] == ["gone"]


async def test_a_file_is_fetched_without_the_token_and_only_from_metas_hosts(start, platform):
    world = await start(platform)
    sim = world.sim
    room = await world.ask("see", files=[Upload("a.png", "image/png", PNG)])
    assert len(world.agent.runs[-1].media) == 1
    assert not sim.refusals
    foreign = {"type": "image", "payload": {"url": f"{world.agent.url}a.png"}}
    await ask_with(world, sim.message(room, {"attachments": [foreign]}))
    assert "outside the platform" in world.agent.runs[-1].text


async def test_the_agent_learns_the_name_which_is_asked_for_once(start, platform):
    world = await start(platform)
    room = world.sim.room(world.sim.person("Oren"))
    for _ in range(2):
        await world.ask("hi", room)
        assert "Oren" in str(world.agent.runs[-1])
    assert [call.name for call in world.sim.calls].count(f"GET {room.id}") == 1
