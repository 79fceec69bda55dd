import asyncio
import logging

import pytest

from gateway.onboarding.registration import registering
from gateway.simulators import PLATFORMS
from gateway.simulators.simulator import Fault
from gateway.simulators.telegram import TelegramSimulator

PUBLIC = "https://bot.larch.example"
THEIRS = "https://deployed.example/hook"


@pytest.fixture
def register(caplog):
    """Do as `serve` does once it listens, and return the lines that it logs."""
    caplog.set_level(logging.INFO, "gateway.onboarding")

    async def register(world, is_tunnel=False, take_over=False):
        caplog.clear()
        async with registering(world.gateway, is_tunnel=is_tunnel, take_over=take_over):
            await asyncio.sleep(25)
        return [each for each in caplog.records if each.name.startswith("gateway.onboarding")]

    return register


async def test_each_platform_gets_one_line_with_its_address(start, register):
    world = await start(*PLATFORMS, THREADLINE_PUBLIC_URL=PUBLIC)
    lines = await register(world)
    assert sorted(each.message.partition(":")[0] for each in lines) == sorted(PLATFORMS)
    for each in lines:
        assert each.levelno == logging.INFO
        assert f"{PUBLIC}/webhooks/{each.message.partition(':')[0]}" in each.message
    assert world.sims["telegram"].updates.url == f"{PUBLIC}/webhooks/telegram"
    assert world.sims["messenger"].app.callback_url == f"{PUBLIC}/webhooks/messenger"


async def test_nothing_is_registered_without_a_public_address(start, register):
    world = await start("telegram")
    await register(world, take_over=True)
    assert {call.name for call in world.sim.calls} == {"getMe"}


async def test_another_deployment_keeps_its_bot_until_it_is_taken_over(start, register):
    world = await start("telegram", THREADLINE_PUBLIC_URL=PUBLIC)
    world.sim.updates.url = THEIRS
    [line] = await register(world)
    assert "deployed.example" in line.message and "--take-over" in line.message
    assert world.sim.updates.url == THEIRS
    await register(world, take_over=True)
    assert world.sim.updates.url.startswith(PUBLIC)


async def test_taking_over_frees_a_bot_for_polling(start, register):
    sim = TelegramSimulator()
    sim.polling, sim.updates.url = True, THEIRS
    world = await start(sim)
    await register(world)
    assert sim.updates.url == THEIRS
    await register(world, take_over=True)
    await sim.say(room := sim.room(), "hello")
    await asyncio.sleep(40)
    assert room.text == "You said: hello"


async def test_only_our_own_last_tunnel_is_replaced_unasked(start, register):
    world = await start("telegram", THREADLINE_PUBLIC_URL="https://first.example")

    async def serve_at(url, is_tunnel):
        world.settings["THREADLINE_PUBLIC_URL"] = url
        await world.restart()
        await register(world, is_tunnel)
        return world.sim.updates.url.removesuffix("/webhooks/telegram")

    await register(world, is_tunnel=True)
    assert await serve_at("https://second.example", True) == "https://second.example"
    assert await serve_at(PUBLIC, False) == PUBLIC
    assert await serve_at("https://third.example", True) == PUBLIC


@pytest.mark.parametrize(("outages", "level"), [(2, logging.INFO), (99, logging.ERROR)])
async def test_an_outage_is_retried_and_never_stops_the_server(start, register, outages, level):
    world = await start("telegram", THREADLINE_PUBLIC_URL=PUBLIC)
    world.sim.faults.append(Fault("outage", outages, when=lambda call: call.name == "setWebhook"))
    assert [each.levelno for each in await register(world)] == [level]
    assert (await world.ask()).text == "You said: hello"
