import json
import zipfile

import pytest

from tests.onboarding.support import invoke

PUBLIC = {"THREADLINE_PUBLIC_URL": "https://bot.larch.example/chat/"}
APP_ID = "0b1d6c52-3f0e-4b7a-9d55-7a1f6e2c8d90"


def test_slacks_needs_no_credentials_and_no_agent():
    half_set = {"SLACK_APP_TOKEN": "xapp-1", "THREADLINE_MAX_RUNS": "many"}
    settings = json.loads(invoke("manifest", "slack", **PUBLIC, **half_set).stdout)["settings"]
    url = "https://bot.larch.example/chat/webhooks/slack"
    assert settings["event_subscriptions"]["request_url"] == url
    assert settings["interactivity"]["request_url"] == url
    assert not settings["socket_mode_enabled"]


def test_slacks_is_for_socket_mode_on_request_or_with_no_address():
    for outcome in (
        invoke("manifest", "slack"),
        invoke("manifest", "slack", "--socket-mode", **PUBLIC),
    ):
        assert json.loads(outcome.stdout)["settings"]["socket_mode_enabled"]
        assert "request_url" not in outcome.stdout


def test_a_further_account_has_its_own_address():
    assert "/webhooks/slack/support" in invoke("manifest", "slack/support", **PUBLIC).stdout


def test_teams_gets_a_package_with_icons():
    outcome = invoke("manifest", "teams", "--name", "Ferry desk", TEAMS_APP_ID=APP_ID)
    assert "threadline-teams.zip" in outcome.text
    with zipfile.ZipFile("threadline-teams.zip") as package:
        manifest = json.loads(package.read("manifest.json"))
        assert all(package.read(icon).startswith(b"\x89PNG") for icon in manifest["icons"].values())
    assert (manifest["bots"][0]["botId"], manifest["name"]["short"]) == (APP_ID, "Ferry desk")


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["telegram"], {}, "slack or teams"),
        (["teams"], {}, "TEAMS_APP_ID"),
        (["teams", "--socket-mode"], {}, "no Socket Mode"),
        (["slack", "--name", "x" * 36], {}, "35 characters"),
        (["slack", "-o", "missing/app.json"], {}, "cannot be written"),
        (["slack"], {"THREADLINE_PUBLIC_URL": "bot.example"}, "THREADLINE_PUBLIC_URL"),
    ],
)
def test_a_mistake_gets_one_line(arguments, settings, cause):
    outcome = invoke("manifest", *arguments, **settings)
    [line] = outcome.text.splitlines()
    assert outcome.code == 1 and cause in line
