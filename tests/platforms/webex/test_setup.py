import socket
import subprocess
import sys

import pytest
from pydantic import ValidationError

from adapters.contract.errors import Throttled, Wait
from adapters.pool import Pool
from adapters.webex.settings import WebexSettings
from adapters.webex.setup import WebexSetup
from gateway.simulators.simulator import Fault
from gateway.simulators.webex import WebexSimulator

URL = "https://bot.example/webhooks/webex"


@pytest.fixture
async def sim():
    async with WebexSimulator() as simulator:
        simulator.page_size = 1
        yield simulator


@pytest.fixture
async def setup(sim):
    pool = Pool()
    usual = {"bot_token": sim.token, "webhook_secret": sim.secret, "api_url": f"{sim.url}/v1"}
    yield lambda **changes: WebexSetup(WebexSettings(**usual | changes), pool)
    await pool.close()


def hooks(sim):
    return [(each["resource"], each["targetUrl"]) for each in sim.webhooks.registered.values()]


def failures(findings):
    return [finding.text for finding in findings if finding.fix]


async def test_credentials_name_the_bot_or_the_fix(sim, setup):
    (finding,) = await setup().check_credentials()
    assert (finding.text, finding.fix) == ("Threadline Agent (threadline@webex.bot)", "")
    (finding,) = await setup(bot_token="stale").check_credentials()
    assert "WEBEX_BOT_TOKEN" in finding.fix
    sim.bot |= {"type": "person", "orgId": ""}
    assert len(failures(await setup().check_credentials())) == 2


async def test_registering_twice_leaves_one_webhook_of_each_kind(sim, setup):
    assert len(failures(await setup().check_webhook(URL))) == 2
    for _ in range(2):
        assert not (await setup().register(URL, take_over=False)).fix
    assert hooks(sim) == [("messages", URL), ("attachmentActions", URL)]
    assert not failures(await setup().check_webhook(URL))
    assert not sim.refusals


async def test_registering_mends_stale_disabled_and_leftover_webhooks(sim, setup):
    await setup(webhook_secret="older").register(URL, take_over=False)
    assert "secret" in failures(await setup().check_webhook(URL))[0]
    sim.webhooks.add(name="by hand", resource="messages", targetUrl=URL)
    sim.webhooks.disable()
    assert "disabled" in failures(await setup().check_webhook(URL))[0]
    await setup().register(URL, take_over=False)
    assert len(hooks(sim)) == 2
    assert not failures(await setup().check_webhook(URL))


async def test_another_deployments_webhooks_move_only_when_asked(sim, setup):
    other, archive = "https://other.example/webhooks/webex", "https://archive.example"
    sim.webhooks.add(name="Archive", resource="messages", targetUrl=archive)
    await setup().register(other, take_over=False)
    refused = await setup().register(URL, take_over=False)
    assert refused.fix
    assert other in refused.text
    assert other in failures(await setup().check_webhook(URL))[0]
    assert not (await setup().register(URL, take_over=True)).fix
    assert hooks(sim) == [("messages", archive), ("messages", URL), ("attachmentActions", URL)]
    assert "1 other" in (await setup().check_webhook(URL))[-1].text


async def test_the_sdk_neither_sleeps_through_a_429_nor_leaks_its_errors(sim, setup):
    sim.faults.append(Fault("throttle", seconds=3600, when=lambda call: True))
    with pytest.raises(Throttled) as caught:
        await setup().check_credentials()
    assert caught.value.seconds == 3600
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Wait, match="WEBEX_API_URL"):
            await setup(api_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1/").check_credentials()


@pytest.mark.parametrize("changes", [{"bot_token": "Bearer abc"}, {"webhook_secret": ""}])
def test_a_plain_mistake_in_the_settings_is_named(changes):
    with pytest.raises(ValidationError, match=next(iter(changes))):
        WebexSettings(**{"bot_token": "abc", "webhook_secret": "s"} | changes)


def test_serving_does_not_load_the_sdk():
    check = (
        "import sys, adapters.webex.adapter, adapters.webex.setup;"
        "sys.exit('webexpythonsdk' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
