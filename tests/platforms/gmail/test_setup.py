"""Consent, `doctor`'s checks and the settings."""

import asyncio

import pytest
from pydantic import ValidationError
from yarl import URL

from adapters.contract.errors import Unauthorized
from adapters.gmail.consent import READ
from adapters.gmail.settings import GmailSettings
from adapters.gmail.setup import GmailSetup
from adapters.pool import Pool
from gateway.simulators.gmail import GmailSimulator

WEBHOOK = "https://bot.larch.example/webhooks/gmail"


@pytest.fixture
async def sim():
    async with GmailSimulator() as sim:
        yield sim


@pytest.fixture
async def pool():
    pool = Pool()
    yield pool
    await pool.close()


def values(sim, **changes):
    given = {
        name.removeprefix("GMAIL_").lower(): value for name, value in sim.environment().items()
    }
    return {name: value for name, value in (given | changes).items() if value}


def setup_for(sim, pool, **changes):
    return GmailSetup(GmailSettings(**values(sim, **changes)), pool)


async def consent(sim, pool, **changes):
    """As a browser does, after a stray request that lacks the state."""
    pages = asyncio.Queue()
    given = values(sim, refresh_token=None, **changes)
    obtaining = asyncio.create_task(GmailSetup.obtain(given, pool, pages.put_nowait))
    page = URL(await pages.get())
    async with pool.session.get(f"{page.query['redirect_uri']}?code=x&state=é") as stray:
        assert stray.status == 400
    async with pool.session.get(page) as response:
        assert "close this page" in await response.text()
    return await obtaining


async def test_consent_gives_a_refresh_token_that_reads_and_sends(sim, pool):
    obtained = await consent(sim, pool)
    assert obtained["refresh_token"] != values(sim)["refresh_token"]
    (finding,) = await setup_for(sim, pool, **obtained).check_credentials()
    assert sim.address in finding.text
    assert not finding.fix
    assert not sim.refusals


async def test_consent_that_fails_says_why(sim, pool):
    with pytest.raises(Unauthorized, match="GMAIL_CLIENT_SECRET"):
        await consent(sim, pool, client_secret="wrong")
    sim.oauth.consents = False
    with pytest.raises(Unauthorized, match="refused"):
        await consent(sim, pool)
    with pytest.raises(Unauthorized, match="10 minutes"):
        await GmailSetup.obtain(values(sim), pool, lambda page: None)


async def test_bad_credentials_and_missing_scopes_come_with_a_fix(sim, pool):
    (revoked,) = await setup_for(sim, pool, refresh_token="revoked-token").check_credentials()
    assert "invalid_grant" in revoked.text
    assert "threadline init" in revoked.fix
    sim.oauth.grants["narrow"] = READ
    _, missing = await setup_for(sim, pool, refresh_token="narrow").check_credentials()
    assert "may not send" in missing.text
    assert missing.fix


async def test_the_check_of_push_tries_the_topic(sim, pool):
    async def fix(url, **changes):
        (finding,) = await setup_for(sim, pool, **changes).check_webhook(url)
        return finding.fix

    assert not await fix(WEBHOOK)
    assert not await fix(None, topic=None, push_service_account=None)
    assert "Publisher" in await fix(WEBHOOK, topic="projects/simulated/topics/other")
    assert "THREADLINE_PUBLIC_URL" in await fix(None, push_audience=None)


async def test_registering_prints_the_command_for_the_subscription(sim, pool):
    finding = await setup_for(sim, pool, push_audience=None).register(WEBHOOK, take_over=False)
    assert f"--push-endpoint={WEBHOOK}" in finding.text
    assert f"--push-auth-token-audience={WEBHOOK}" in finding.text


async def test_half_set_push_and_a_short_topic_are_named(sim):
    with pytest.raises(ValidationError, match="GMAIL_PUSH_SERVICE_ACCOUNT"):
        GmailSettings(**values(sim, push_service_account=None))
    with pytest.raises(ValidationError, match="projects/PROJECT/topics/TOPIC"):
        GmailSettings(**values(sim, topic="gmail"))
