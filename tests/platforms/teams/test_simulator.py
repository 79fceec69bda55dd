"""The simulator refuses what Teams refuses, or the other tests would prove little."""

import asyncio

import aiohttp
import pytest

from gateway.simulators.teams import TeamsSimulator
from gateway.simulators.teams.login import APP_ID, APP_PASSWORD, SHARED_AUTHORITY, TENANT


class Bot:
    def __init__(self, sim, session):
        self.sim, self.session, self.room = sim, session, sim.room()

    async def sign_in(self, authority):
        form = {
            "grant_type": "client_credentials",
            "client_id": APP_ID,
            "client_secret": APP_PASSWORD,
            "scope": "https://api.botframework.com/.default",
        }
        url = f"{self.sim.url}/{authority}/oauth2/v2.0/token"
        async with self.session.post(url, data=form) as reply:
            self.session.headers["Authorization"] = f"Bearer {(await reply.json())['access_token']}"

    async def post(self, text="hi", **fields):
        url = f"{self.sim.service_url}v3/conversations/{self.room.id}/activities"
        async with self.session.post(
            url, json={"type": "message", "text": text, **fields}
        ) as reply:
            return reply.status, await reply.json()

    async def stream(self, text, **info):
        entity = {"type": "streaminfo", "streamType": "streaming", **info}
        return await self.post(text, type="typing", entities=[entity])


@pytest.fixture
async def bot():
    async with TeamsSimulator() as sim, aiohttp.ClientSession() as session:
        bot = Bot(sim, session)
        await bot.sign_in(TENANT)
        yield bot


async def test_a_single_tenant_bot_cannot_use_the_shared_authority(bot):
    await bot.sign_in(SHARED_AUTHORITY)
    assert (await bot.post())[0] == 401


async def test_size_and_rate_are_limited(bot):
    assert (await bot.post("🦜" * 25_001))[0] == 413
    assert [(await bot.post())[0] for _ in range(7)] == [201] * 6 + [429]


@pytest.mark.parametrize("hasty_status", [403, 429])
async def test_a_stream_is_slow_ordered_append_only_and_alone(bot, hasty_status):
    bot.sim.hasty_stream_status = hasty_status
    stream = {"streamId": (await bot.stream("one", streamSequence=1))[1]["id"]}
    assert (await bot.stream("one two", streamSequence=2, **stream))[0] == hasty_status
    await asyncio.sleep(1)
    assert "previously streamed" in str(await bot.stream("two", streamSequence=2, **stream))
    assert "PreCondition" in str(await bot.stream("one two", streamSequence=1, **stream))
    assert (await bot.stream("another", streamSequence=1))[0] == 403
    assert bot.room.text == "one"


async def test_mentions_and_remote_images_are_recorded(bot):
    mention = {"type": "mention", "mentioned": {"id": "29:oren"}, "text": "<at>Oren</at>"}
    await bot.post("<at>Oren</at> ![](https://alder.example/a.png)", entities=[mention])
    assert bot.room.pings == ["29:oren", "https://alder.example/a.png"]


async def test_a_card_that_no_client_could_draw_is_refused(bot):
    card = {"type": "AdaptiveCard", "version": "1.2", "body": []}
    card["actions"] = [{"type": "Action.Execute", "title": "Go"}]
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    assert (await bot.post("", attachments=[attachment]))[0] == 400
