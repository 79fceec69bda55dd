"""The simulators refuse what Meta refuses, or the other tests would prove nothing."""

import aiohttp
import pytest

from gateway.simulators import simulator_for
from tests.platforms.meta.support import ALL, HOUR
from tests.support.clock import leap


async def send(sim, room, text, token=None):
    """The error's code, or None."""
    if sim.name == "whatsapp":
        sender = sim.business.number_id
        body = {"messaging_product": "whatsapp", "recipient": room.id, "type": "text"}
        body["text"] = {"body": text}
    else:
        sender = sim.account_id
        body = {"recipient": {"id": room.id}, "messaging_type": "RESPONSE"}
        body["message"] = {"text": text}
    headers = {"Authorization": f"Bearer {token or sim.token}"}
    async with aiohttp.request(
        "POST", f"{sim.url}/v26.0/{sender}/messages", json=body, headers=headers
    ) as response:
        return (await response.json()).get("error", {}).get("code")


@pytest.mark.parametrize(("platform", "most"), list(zip(ALL, (2048, 1000, 250), strict=True)))
async def test_a_bad_token_a_long_text_and_a_closed_window_are_refused(platform, most):
    async with simulator_for(platform) as sim:
        room = sim.room()
        sim.write(room, "hi")
        assert await send(sim, room, "hi", token="guess") == 190
        assert await send(sim, room, "🦜" * most + "!") == 100
        assert await send(sim, room, "🦜" * most) is None
        await leap(25 * HOUR)
        assert await send(sim, room, "late") == (None if platform == "whatsapp" else 10)
        assert room.text == "🦜" * most


async def test_a_burst_borrows_from_the_future():
    async with simulator_for("whatsapp") as sim:
        room = sim.room()
        sim.write(room, "hi")
        assert [await send(sim, room, "x") for _ in range(46)] == [None] * 45 + [131056]
        await leap(6)
        assert [await send(sim, room, "x") for _ in range(2)] == [None, 131056]
