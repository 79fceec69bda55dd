from pathlib import Path

import pytest

from gateway import ConfigError, create_app
from gateway.config import examine_config, load_config

ENVIRONMENT = {"TOKEN": "123456:s3cret-token", "SECRET": "s3cret-hook", "KEY": "s3cret-key"}
AGENT = '[agents.help]\nurl = "http://127.0.0.1:9/"\n'
BOT = '[accounts.telegram.shop]\nbot_token = { env = "TOKEN" }\npolling = true\n'
MODEL = '[agents.a]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n'
MCP = MODEL + '[agents.a.mcp.desk]\nurl = "http://127.0.0.1:9/"\n'
STEP = AGENT + '[[agents.flow.steps]]\nname = "one"\n'
ROUTE = AGENT + BOT + "[[routes]]\n"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, **more):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "threadline.toml").write_bytes(data)
        return ENVIRONMENT | more

    return save


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[agent.help]\n", "agent: unknown key. Did you mean agents?"),
        ("[agents.help\n", "is not valid TOML: Expected ']' at the end of a table declaration"),
        (AGENT.encode("utf-16"), "is not UTF-8 text"),
        ("x = " + "[" * 5000, "threadline.toml is n"),
        ('[agents]\nurl = "http://a/"', "agents.url: each agent is a table with a name"),
        ('[agents.help]\nurll = "http://a/"', "agents.help.urll: unknown key. Did you mean url?"),
        (AGENT + "user = []", "agents.help.user: unknown key. Did you mean users?"),
        (AGENT + 'model = "m"', "agents.help: an agent is of one kind, but it has url and model"),
        (AGENT + 'protocol = "ag-ui"', "agents.help.protocol: unknown value. Did you mean agui?"),
        (AGENT + 'token = "s3cret"', "agents.help.token: a secret does not belong in this file"),
        (AGENT + 'headers = { X-Key = "s3cret" }', "agents.help.headers.X-Key: a secret does"),
        (AGENT + 'token = { env = "GONE" }', "agents.help.token: the variable GONE is not set"),
        (AGENT + 'token = { env = "s3cret" }', "agents.help.token: env takes the name of a"),
        (AGENT + 'token = { evn = "KEY" }', "agents.help.token: must be text in quotes, or { env"),
        ('[agents.a]\nurl = "http://me:s3cret@a/"', "agents.a.url: must not hold a password"),
        ('[agents."my agent"]\nurl = "http://a/"', "agents.my agent: a name is 1 to 32"),
        ('[agents.a]\nobject = "nowhere:agent"', "agents.a.object: There is no module 'nowhere'"),
        ('default_agent = "halp"\n' + AGENT, "default_agent: there is no agent 'halp'. Did you"),
        (BOT.replace("telegram", "telegarm"), "accounts.telegarm: there is no platform 'telegarm'"),
        (BOT.replace("shop", '"../x"'), "accounts.telegram.../x: a name is"),
        (BOT.replace(".shop", ""), "accounts.telegram: each account needs a name"),
        (BOT + "alow = [1]", "accounts.telegram.shop.alow: unknown key. Did you mean allow?"),
        (BOT.replace('{ env = "TOKEN" }', '"1:s3cret"'), "shop.bot_token: a secret does not"),
        ("[accounts.slack.hr]", "accounts.slack.hr.bot_token: it is missing. It is "),
        (BOT + BOT.replace("shop", "two"), "telegram/shop and telegram/two have the same cred"),
        (ROUTE + 'agent = "halp"', "routes[1].agent: there is no agent 'halp'. Did you mean help?"),
        (ROUTE + 'account = "shop"\nagent = "help"', "The choices are: telegram/shop"),
        (ROUTE + 'chanel = "1"', "routes[1].chanel: unknown key. Did you mean channel?"),
        (ROUTE + 'topic = 4\nagent = "help"', "routes[1]: a topic needs its channel"),
        (ROUTE + "channel = 1\ntopic = 1.10", "routes[1].topic: write each entry in quotes"),
        (ROUTE + 'user = []\nagent = "help"', "routes[1].user: must not be empty"),
        (ROUTE + "channel = 1", "routes[1]: it does nothing"),
        (ROUTE + 'agent = "help"\n[[routes]]\nuser = 1\nagent = "help"', "routes[2]: routes[1] ta"),
        (AGENT + '[routes]\nagent = "help"', "routes: must be a list (for a list of tables, write"),
        (AGENT + "[hooks.guardrails.input]\ndenny = []", "input.denny: unknown key. Did you mean"),
        (AGENT + '[hooks]\npre = ["os:getcwd"]', "hooks.pre: os:getcwd must be an instance of a"),
        (
            AGENT + '[hooks.transcription]\nbase_url = "http://a"\nmodel = "m"\napi_key = "s3cret"',
            "hooks.transcription.api_key: a secret does not belong",
        ),
        (MODEL + 'knowledge = "gone"', "agents.a.knowledge.folder: there is no folder"),
        (MODEL + 'skills = { foldr = "." }', "skills.foldr: unknown key. Did you mean folder?"),
        (MCP, "agents.a.mcp.desk.tools: it is missing. It is the tools that the agent may call"),
        (MCP + 'tools = ["close"]\napproval = ["clsoe"]', "its tools. Did you mean close?"),
        (MCP + 'tools = "*"\naproval = "*"', "desk.aproval: unknown key. Did you mean approval?"),
        (STEP + 'agent = "halp"', "agents.flow.steps[1].agent: there is no agent 'halp'. Did you"),
        (STEP + 'agent = "flow"', "agents.flow.steps: the workflow would run itself: flow -> flow"),
        (
            STEP + 'agent = "b"\n[[agents.b.steps]]\nname = "x"\nagent = "flow"',
            "would run itself: flow -> b -> flow",
        ),
        (STEP + 'ask = "{{ previos }}?"', "is not known by then. Did you mean previous?"),
        (STEP + 'ask = "{{steps.one}}?"', "step one uses {{steps.one}}, which is not known by"),
        (STEP + 'agent = "help"\non_error = "rety"', "on_error: unknown value. Did you mean retry"),
        (STEP, "agents.flow.steps[1]: give either agent"),
    ],
    ids=lambda value: "" if "\n" in str(value) or len(value) > 200 else str(value)[:50],
)
def test_a_mistake_stops_the_start_with_its_key_and_cause_and_no_secret(saved, content, said):
    with pytest.raises(ConfigError) as raised:
        create_app(environment=saved(content))
    assert said in str(raised.value)
    assert "s3cret" not in str(raised.value)


def test_all_mistakes_are_named_at_once_and_the_rest_is_still_read(saved):
    content = AGENT + BOT + "[agents.b]\nurl = 1\n[[routes]]\nagent = 'c'\n[hooks]\nx = 1"
    config, problems = examine_config(saved(content, THREADLINE_MAX_RUNS="none"))
    assert len(problems) == 4
    assert list(config.agents) == ["help"]
    assert [account.name for account in config.accounts] == ["telegram/shop"]


@pytest.mark.parametrize(("mark", "end"), [("\ufeff", "\r\n"), ("", "\r"), ("\ufeff", "\n")])
def test_the_file_reads_the_same_however_it_was_saved(saved, mark, end):
    content = BOT + MODEL + 'instructions = """\nBe brief.\nVær høflig.\n"""\n'
    plain = load_config(saved(content))
    assert plain.agents["a"].instructions == "Be brief.\nVær høflig.\n"
    assert load_config(saved(mark + content.replace("\n", end))) == plain


def test_every_secret_is_known_so_that_the_log_can_leave_it_out(saved):
    content = BOT + MCP + 'tools = "*"\nheaders = { X-Key = { env = "SECRET" } }\n'
    content += '[agents.a.hooks.transcription]\nbase_url = "http://a"\nmodel = "m"\n'
    config = load_config(saved(content + 'api_key = { env = "KEY" }'))
    assert set(config.secrets()) == set(ENVIRONMENT.values())


def test_the_agent_of_the_environment_stays_the_default_and_the_file_can_limit_it(saved):
    content = AGENT + '[agents.default]\nusers = ["U1", 7]'
    config = load_config(saved(content, THREADLINE_AGENT_URL="http://127.0.0.1:9/"))
    assert list(config.agents) == ["default", "help"]
    assert config.agents["default"].users == ("U1", "7")


def test_a_file_that_is_named_must_exist(saved):
    with pytest.raises(ConfigError, match=r"other\.toml cannot be read"):
        load_config(saved(AGENT, THREADLINE_CONFIG="other.toml"))


def test_the_variable_of_a_further_account_is_not_taken_for_a_misspelling(saved, caplog):
    tokens = {"TELEGRAM_BOT_TOKEN": "1:a", "TELEGRAM_BOT_TOKEN_2": "2:b", "TELEGRAM_POLLING": "1"}
    config = load_config(saved(BOT.replace("TOKEN", "TELEGRAM_BOT_TOKEN_2"), **tokens))
    assert [account.name for account in config.accounts] == ["telegram", "telegram/shop"]
    assert not caplog.text


def test_the_example_file_is_valid():
    path = Path(__file__).parents[2] / "examples" / "threadline.toml"
    names = ("SUPPORT_BOT_TOKEN", "STAFF_BOT_TOKEN", "BILLING_TOKEN", "TICKETS_TOKEN")
    environment = {name: f"1:{name}" for name in names} | {"THREADLINE_CONFIG": str(path)}
    assert len(create_app(environment=environment).state.config.accounts) == 2
