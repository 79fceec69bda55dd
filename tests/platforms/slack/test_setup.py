import json
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from pydantic import ValidationError

from adapters.contract import errors
from adapters.contract.setup import ManifestOptions
from adapters.pool import Pool
from adapters.slack.api import Api, Refused
from adapters.slack.manifest import manifest
from adapters.slack.settings import SlackSettings
from adapters.slack.setup import SlackSetup
from gateway.simulators.slack import SlackSimulator

URL = "https://bot.example/webhooks/slack"


@pytest.fixture
async def pool():
    pool = Pool()
    yield pool
    await pool.close()


@pytest.fixture
async def sim():
    async with SlackSimulator() as sim:
        yield sim


def setup_for(sim, pool, **changes):
    values = {name.removeprefix("SLACK_").lower(): each for name, each in sim.environment().items()}
    return SlackSetup(SlackSettings(**values | changes), pool)


async def test_good_credentials_name_the_bot(sim, pool):
    findings = await setup_for(sim, pool, app_token=sim.app_token).check_credentials()
    assert "@threadline" in findings[0].text
    assert [finding.fix for finding in findings] == ["", ""]


@pytest.mark.parametrize("name", ["bot_token", "app_token"])
async def test_a_wrong_token_names_its_setting_and_not_its_value(sim, pool, name):
    findings = await setup_for(sim, pool, **{name: "mistyped"}).check_credentials()
    assert f"SLACK_{name.upper()}" in findings[-1].fix
    assert "mistyped" not in str(findings)


async def test_a_missing_scope_is_named(sim, pool):
    sim.scopes.remove("files:read")
    _, finding = await setup_for(sim, pool).check_credentials()
    assert "files:read" in finding.text
    assert "reinstall" in finding.fix


async def test_registering_says_where_to_paste_the_address(sim, pool):
    assert URL in (await setup_for(sim, pool).register(URL, take_over=False)).text
    (finding,) = await setup_for(sim, pool, app_token=sim.app_token).check_webhook(None)
    assert "Socket Mode" in finding.text


def test_settings_need_a_way_to_receive():
    with pytest.raises(ValidationError, match=r"SLACK_SIGNING_SECRET.*SLACK_APP_TOKEN"):
        SlackSettings(bot_token="xoxb-1")
    with pytest.raises(ValidationError, match="token alone"):
        SlackSettings(bot_token="Bearer xoxb-1", signing_secret="s")


def test_the_kept_manifest_is_the_default_one():
    kept = Path(__file__).parents[3] / "manifests" / "slack.json"
    assert kept.read_bytes() == manifest(ManifestOptions()).data
    assert json.loads(kept.read_text())["settings"]["socket_mode_enabled"]


def test_a_manifest_for_an_address_sends_events_and_clicks_there():
    app = json.loads(manifest(ManifestOptions("Ferry", URL)).data)
    settings = app["settings"]
    assert settings["event_subscriptions"]["request_url"] == URL
    assert settings["interactivity"]["request_url"] == URL
    assert not settings["socket_mode_enabled"]
    assert set(app["oauth_config"]["scopes"]["bot"]) == SlackSimulator().scopes


def refusal(code):
    return json.dumps({"ok": False, "error": code})


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, refusal("ratelimited"), errors.Throttled),
        (429, "slow down", errors.Throttled),
        (200, refusal("rate_limited"), errors.Throttled),
        (200, refusal("token_revoked"), errors.Unauthorized),
        (200, refusal("missing_scope"), errors.Unauthorized),
        (200, refusal("internal_error"), errors.ServerFault),
        (200, refusal("msg_too_long"), errors.TooLong),
        (200, refusal("invalid_blocks"), errors.BadMarkup),
        (200, refusal("stopped_by_user"), errors.StreamClosed),
        (200, refusal("not_in_channel"), Refused),
        (200, refusal("your secret text"), errors.ServerFault),
        (200, '{"ok": true}', errors.OutcomeUnknown),
        (200, "[1]", errors.ServerFault),
        (200, "{your secret", errors.ServerFault),
        (502, "<html>", errors.ServerFault),
        (503, "", errors.Wait),
    ],
)
async def test_each_error_reply_has_its_kind_and_is_not_repeated(pool, status, body, kind):
    requests = []

    async def reply(request):
        requests.append(request)
        headers = {"Retry-After": "7", "Content-Type": "application/json"}
        return web.Response(status=status, text=body, headers=headers)

    async with RawTestServer(reply) as server:
        url = str(server.make_url("/api/"))
        api = Api(SlackSettings(bot_token="secret", signing_secret="s", api_url=url), pool)
        with pytest.raises(errors.PlatformError) as raised:
            await api.create("chat.postMessage", channel="C1", text="your secret text")
    assert (type(raised.value), len(requests)) == (kind, 1)
    assert "secret" not in str(raised.value)
    if kind is errors.Throttled:
        assert (raised.value.seconds, raised.value.scope) == (7, "chat.postMessage")
