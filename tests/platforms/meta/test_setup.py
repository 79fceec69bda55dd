import time
from pkgutil import resolve_name

import pytest

from adapters.pool import Pool
from gateway.config import load_account
from gateway.platforms import platforms
from tests.platforms.meta.support import switched

ELSEWHERE = "https://other.example/hook"
with_an_app = pytest.mark.parametrize("platform", ["whatsapp", "messenger", "instagram"])


@pytest.fixture
async def setup_for(start):
    pool = Pool()

    async def build(platform, facebook_login=True, **changed):
        switches = {"facebook_login": facebook_login} if platform == "instagram" else {}
        world = await start(switched(platform, **switches))
        declared = platforms()[platform]
        changes = {f"{platform.upper()}_{name}": value for name, value in changed.items()}
        settings = load_account(declared, world.environment() | changes).settings
        url = f"https://bot.example/webhooks/{platform}"
        return resolve_name(declared.setup)(settings, pool), world.sim, url

    yield build
    await pool.close()


def fixes(findings):
    return [finding.fix for finding in findings if finding.fix]


@with_an_app
async def test_good_credentials_name_the_bot_and_a_missing_permission_is_named(setup_for, platform):
    setup, sim, _ = await setup_for(platform)
    [bot] = await setup.check_credentials()
    assert "threadline" in bot.text.lower()
    assert not bot.fix
    missing = sim.app.permissions.pop()
    sim.app.token_expires_at = int(time.time() + 5 * 3600)
    findings = await setup.check_credentials()
    assert fixes(findings) == [f"make a new token with {missing}"]
    assert findings[-1].text == "the token expires in 5 hours"


@with_an_app
@pytest.mark.parametrize("setting", ["ACCESS_TOKEN", "APP_SECRET"])
async def test_a_wrong_credential_is_named_and_not_shown(setup_for, platform, setting):
    setup, _, _ = await setup_for(platform, **{setting: "mistyped"})
    findings = await setup.check_credentials()
    [fix] = fixes(findings)
    assert f"{platform.upper()}_{setting}" in fix
    assert "mistyped" not in str(findings)


@with_an_app
async def test_registering_passes_the_handshake_and_mends_every_finding(setup_for, platform):
    setup, sim, url = await setup_for(platform)
    assert len(fixes(await setup.check_webhook(url))) == 2
    assert fixes(await setup.check_webhook(None))
    assert not (await setup.register(url, take_over=False)).fix
    assert not fixes(await setup.check_webhook(url))
    assert sim.app.callback_url == url
    if platform != "whatsapp":
        assert "messaging_postbacks" in set(sim.app.fields) & set(sim.subscribed_fields)
    assert not sim.refusals


@with_an_app
async def test_another_deployments_webhook_is_taken_only_on_request(setup_for, platform):
    setup, sim, url = await setup_for(platform)
    sim.app.callback_url, sim.app.fields = f"{ELSEWHERE}?key=theirs", ["messages", "feed"]
    refusal = await setup.register(url, take_over=False)
    assert (refusal.text, bool(refusal.fix)) == (f"the webhook points at {ELSEWHERE}", True)
    assert sim.app.callback_url.startswith(ELSEWHERE)
    assert not (await setup.register(url, take_over=True)).fix
    assert not fixes(await setup.check_webhook(url))
    assert "feed" in sim.app.fields
    # The app's other numbers keep their address.
    assert sim.app.callback_url.startswith(ELSEWHERE) == (platform == "whatsapp")


async def test_a_failed_handshake_is_explained(setup_for):
    setup, sim, url = await setup_for("messenger", VERIFY_TOKEN="not the gateway's")
    assert url in (await setup.register(url, take_over=False)).fix
    assert not sim.app.callback_url


async def test_instagram_login_subscribes_and_says_where_to_paste_the_address(setup_for):
    setup, sim, url = await setup_for("instagram", facebook_login=False)
    assert "@threadline" in (await setup.check_credentials())[0].text
    finding = await setup.register(url, take_over=False)
    assert url in finding.text
    assert sim.verify_token not in finding.text
    assert sim.subscribed_fields == ["messages", "messaging_postbacks"]
    assert not fixes([finding, *await setup.check_webhook(url)])
    assert not sim.refusals
