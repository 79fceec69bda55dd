"""The simulator refuses what Webex refuses, so that a clean run against it means something."""

import aiohttp
import pytest

from gateway.simulators.webex import WebexSimulator


@pytest.fixture
async def sim():
    async with WebexSimulator() as simulator:
        yield simulator


@pytest.fixture
async def call(sim):
    headers = {"Authorization": f"Bearer {sim.token}"}
    async with aiohttp.ClientSession(f"{sim.url}/v1/", headers=headers) as session:

        async def status(method, path, **body):
            async with session.request(method, path, json=body or None) as response:
                return response.status

        yield status


async def test_the_eleventh_edit_and_an_edit_without_its_room_are_refused(sim, call):
    room = sim.room()
    await call("POST", "messages", roomId=room.id, markdown="0")
    path = f"messages/{room.answers[0].id}"
    assert await call("PUT", path, markdown="no room") == 400
    statuses = [await call("PUT", path, roomId=room.id, markdown=str(n)) for n in range(1, 12)]
    assert statuses == [200] * 10 + [400]
    assert room.text == "10"


async def test_length_is_counted_in_bytes(sim, call):
    room = sim.room()
    assert await call("POST", "messages", roomId=room.id, markdown="é" * 3719 + "a") == 200
    assert await call("POST", "messages", roomId=room.id, markdown="é" * 3720) == 400


async def test_a_group_has_one_level_of_replies_and_lists_only_mentions(sim, call):
    room = sim.room(group=True)
    sim.write(room, "root")
    sim.write(room, "reply")
    root, reply = (each.id for each in room.messages)
    assert await call("POST", "messages", roomId=room.id, parentId=root, text="a") == 200
    assert await call("POST", "messages", roomId=room.id, parentId=reply, text="a") == 400
    assert await call("GET", f"messages?roomId={room.id}") == 403


async def test_markdown_is_drawn_and_pings_are_recorded(sim, call):
    room = sim.room(group=True)
    markdown = (
        "a\nb  \nc `<@all>` &lt;@all>\n\n```\nx\ny\n```\n\n- <@personId:7|O> ![](https://i.example)"
    )
    await call("POST", "messages", roomId=room.id, markdown=markdown)
    assert room.text.splitlines()[:4] == ["a b", "c <@all> <@all>", "x", "y"]
    assert room.pings == ["personId:7", "https://i.example"]


async def test_the_quota_is_shared_by_all_rooms(sim, call):
    rooms = [sim.room(), sim.room()]
    statuses = [
        await call("POST", "messages", roomId=rooms[n % 2].id, text="a") for n in range(301)
    ]
    assert statuses == [200] * 300 + [429]
