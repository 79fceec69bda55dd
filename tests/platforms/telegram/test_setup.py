import pytest
from pydantic import SecretStr, ValidationError

from adapters.telegram.settings import TelegramSettings
from adapters.telegram.setup import TelegramSetup

URL = "https://bot.alder.example/webhooks/telegram"


@pytest.fixture
def setup(settings, pool):
    return lambda **changes: TelegramSetup(settings.model_copy(update=changes), pool)


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"bot_token": "1:a"}, "webhook_secret"),
        ({"bot_token": "1:a", "webhook_secret": "has a space"}, "webhook_secret"),
        ({"bot_token": "1:a/b", "polling": "true"}, "bot_token"),
    ],
)
def test_a_missing_or_malformed_setting_is_named(values, field):
    with pytest.raises(ValidationError) as caught:
        TelegramSettings(**values)
    assert [error["loc"] for error in caught.value.errors()] == [(field,)]


async def test_the_credentials_name_the_bot_and_its_privacy_mode(sim, setup):
    sim.privacy_mode = True
    name, privacy = await setup().check_credentials()
    assert "@threadline_bot" in name.text
    assert "privacy mode" in privacy.text
    assert not name.fix + privacy.fix


@pytest.mark.parametrize("token", ["1:revoked", "malformed"])
async def test_a_wrong_token_comes_with_its_fix(setup, token):
    (finding,) = await setup(bot_token=SecretStr(token)).check_credentials()
    assert "@BotFather" in finding.fix
    assert token not in finding.text


async def test_registering_keeps_waiting_updates_and_asks_for_stops(sim, setup):
    sim.updates.queue({"update_id": 1})
    assert (await setup().check_webhook(URL))[0].fix
    assert not (await setup().register(URL, take_over=False)).fix
    assert not any(finding.fix for finding in await setup().check_webhook(URL))
    assert (sim.updates.url, sim.updates.secret, len(sim.updates.waiting)) == (URL, "ours", 1)
    assert "stopped_message_generation" in sim.updates.kinds
    assert "new" in [each["command"] for each in sim.api.commands]


async def test_the_owners_command_menu_is_kept(sim, setup):
    sim.api.commands = menu = [{"command": "ferries", "description": "Timetable"}]
    await setup().register(URL, take_over=False)
    assert sim.api.commands == menu


@pytest.mark.parametrize(("polling", "taken"), [(False, URL), (True, "")])
async def test_another_deployments_webhook_is_taken_only_on_request(sim, setup, polling, taken):
    sim.updates.url = theirs = f"https://deployed.example/{sim.token}"
    ours = setup(polling=polling)
    for finding in (await ours.register(URL, take_over=False), *await ours.check_webhook(URL)):
        assert finding.fix
        assert finding.text.endswith("deployed.example")
    assert sim.updates.url == theirs
    assert not (await ours.register(URL, take_over=True)).fix
    assert sim.updates.url == taken


async def test_an_address_that_telegram_refuses_is_explained(setup):
    finding = await setup().register("https://bot.alder.example:8000/hook", take_over=False)
    assert "8443" in finding.fix


async def test_a_failing_or_narrowed_webhook_is_reported(sim, setup):
    await setup().register(URL, take_over=False)
    sim.updates.kinds, sim.updates.last_error = ["message"], "Connection refused"
    sim.updates.queue({"update_id": 1})
    _, kinds, backlog = await setup().check_webhook(URL)
    assert "callback_query" in kinds.text
    assert "Connection refused" in backlog.text
