import aiohttp
import pytest

from gateway.config import load_config
from gateway.simulators import PLATFORMS
from tests.onboarding.support import ENV, addresses, written
from tests.support.clock import until

pytestmark = pytest.mark.realtime


async def test_init_then_serve_answers_the_first_telegram_message(simulate, agent, spawn):
    sim = await simulate("telegram", polling=True)
    stranger, me = sim.room(sim.person("Stranger\x1b[2J")), sim.room(sim.person("Ilka"))
    await sim.say(stranger, "let me in")
    init = await spawn("init", **addresses(sim))
    await init.answer("AG-UI URL", "localhost:9000")
    await init.answer("not valid", agent.url)
    await init.answer("Which ones", "telegrm")
    await init.answer("no platform", "Telegram")
    await init.answer("Use polling")
    await init.answer("TELEGRAM_BOT_TOKEN.*BotFather", "123:wrong-token")
    await init.answer("refuses TELEGRAM_BOT_TOKEN.*Try again")
    await init.answer("TELEGRAM_BOT_TOKEN", sim.token)
    await init.answer("signed in as @.*TELEGRAM_ALLOW")
    await init.answer("Admit Stranger", "n")
    await sim.say(me, "hello")
    await init.answer("Admit Ilka")
    assert await init.ended() == 0
    assert not any(each in init.text for each in (sim.token, "wrong-token", "\x1b"))
    assert written()["TELEGRAM_ALLOW"] == me.person.id
    assert ENV.stat().st_mode & 0o777 == 0o600

    serve = await spawn("serve", "--port", "0")
    await until(lambda: me.text == "You said: hello" and not me.answers[0].streaming)
    assert await serve.interrupt() == 0
    assert len(agent.runs) == 1
    assert not [call for call in sim.calls if call.name in ("setWebhook", "deleteWebhook")]


async def test_the_agents_token_is_never_shown(agent, spawn):
    ENV.write_text("THREADLINE_AGENT_TOKEN=saved-token\n")
    init = await spawn("init", "--agent-url", f"{agent.url}nowhere")
    await init.answer("THREADLINE_AGENT_PROTOCOL")
    await init.answer("THREADLINE_AGENT_TOKEN", "typed-token")
    await init.answer("Which ones")
    assert await init.ended() == 0
    assert written()["THREADLINE_AGENT_TOKEN"] == "typed-token"
    assert "saved-token" not in init.text
    assert "typed-token" not in init.text


async def test_ctrl_c_at_a_prompt_keeps_a_finished_consent(simulate, agent, spawn):
    sim = await simulate("gmail")
    values = sim.environment()
    flags = ("--agent-url", agent.url, "--platform", "gmail", "--platform", "webex")
    init = await spawn("init", *flags, **addresses(sim))
    await init.answer("GMAIL_CLIENT_ID", values["GMAIL_CLIENT_ID"])
    await init.answer("GMAIL_CLIENT_SECRET", values["GMAIL_CLIENT_SECRET"])
    async with aiohttp.request("GET", (await init.expect(r"(http://\S+)\n"))[1]) as page:
        assert page.status == 200
    await init.answer(f"{sim.address}.*GMAIL_ALLOW", "@alder.example")
    await init.expect("(?s)WEBEX_BOT_TOKEN.*> ")
    assert await init.interrupt() == 130
    assert init.text.endswith("\nStopped. What was finished is in .env.\n")
    [account] = load_config(written()).accounts
    assert account.settings.allow == ("@alder.example",)
    assert account.settings.refresh_token.get_secret_value() not in init.text


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_flags_set_up_any_platform(simulate, agent, threadline, platform):
    sim = await simulate(platform)
    ours = ("WEBHOOK_SECRET", "VERIFY_TOKEN")
    given = {name: value for name, value in sim.environment().items() if not name.endswith(ours)}
    flags = ("--agent-url", agent.url, "--platform", platform, "--webhook", "--allow", "a1,b2")
    outcome = await threadline("init", *flags, **given)
    assert outcome.code == 0, outcome.text
    config = load_config(written())
    assert [each.settings.allow for each in config.accounts] == [("a1", "b2")]
    assert all(len(written()[name]) == 64 for name in sim.environment().keys() - given.keys())
    assert not any(secret in outcome.text for secret in config.secrets())
    assert "serve --tunnel" in outcome.text

    first = ENV.read_text()
    assert (await threadline("init")).code == 0
    assert ENV.read_text() == first


async def test_a_bot_moves_between_polling_and_a_webhook(simulate, threadline):
    sim = await simulate("telegram")
    await threadline("init", TELEGRAM_BOT_TOKEN=sim.token, **addresses(sim))
    assert written()["TELEGRAM_POLLING"] == "true"
    await threadline("init", "--webhook")
    [account] = load_config(written()).accounts
    assert account.settings.uses_webhook


async def test_a_new_agent_replaces_one_of_the_other_kind(agent, threadline):
    ENV.write_text("THREADLINE_AGENT=shop:agent\n")
    assert (await threadline("init", "--agent-url", agent.url)).code == 0
    assert written() == {"THREADLINE_AGENT_URL": agent.url}


async def test_a_wrong_token_changes_nothing_unless_checks_are_off(simulate, threadline):
    sim = await simulate("telegram")
    ENV.write_text("# mine\n")
    settings = {"TELEGRAM_BOT_TOKEN": "123:wrong-token", **addresses(sim)}
    outcome = await threadline("init", **settings)
    assert outcome.code == 1 and "@BotFather" in outcome.text.splitlines()[-1]
    assert ENV.read_text() == "# mine\n"
    sim.calls.clear()
    assert (await threadline("init", "--no-check", **settings)).code == 0
    assert ENV.read_text().startswith("# mine\n") and not sim.calls


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "nothing to set up"),
        ("--platform irc", "no platform 'irc'"),
        ("--platform telegram", "TELEGRAM_BOT_TOKEN is not set"),
        ("--allow 1", "one --platform"),
        ("--agent-url localhost", "--agent-url is not valid"),
        ("--public-url http://example.com", "--public-url is not valid"),
        ("--set THREADLINE_MAX_RUNS=ten", "THREADLINE_MAX_RUNS: must be a whole number"),
        ("--set TELEGRAM_TOKEN=1", "Did you mean TELEGRAM_BOT_TOKEN?"),
        ("--set TELEGRAM_POLLING", "NAME=VALUE"),
    ],
)
async def test_a_mistake_is_named_and_nothing_is_written(threadline, flags, cause):
    outcome = await threadline("init", *flags.split())
    assert outcome.code == 1 and cause in outcome.text.splitlines()[-1]
    assert not ENV.exists()
