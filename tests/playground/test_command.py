"""`threadline demo`, as it is typed."""

import asyncio
import logging
import signal
import socket

import pytest

from gateway.errors import OperatorError
from gateway.playground.say import say
from gateway.simulators import PLATFORMS
from tests.support.agent import ScriptedAgent


@pytest.fixture
def chat(capsys, monkeypatch):
    """What `--say` prints. It sets the log up, which must not outlast the test."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)

    async def printed(platform, text):
        await say(platform, text, {})
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_the_agent_begins_by_quoting_the_message(chat, platform):
    assert "Threadline\n  You said: “hello”\n" in await chat(platform, "hello")


async def test_lists_and_tables_stay_readable(chat):
    printed = await chat("slack", "markdown")
    assert "  Platform | Streams by\n  Slack | native stream\n" in printed
    assert "  1. Splits fall between blocks.\n  2. A mention" in printed


async def test_control_characters_cannot_reach_the_terminal(chat):
    printed = await chat("telegram", "a\x1b]0;title\x07\x9b2J\u202e [bold]b[/bold]")
    assert r"a\x1b]0;title\x07\x9b2J\u202e [bold]b[/bold]" in printed
    assert printed.replace("\n", "").isprintable()


async def test_a_failed_run_is_an_error_after_the_chat(chat, capsys):
    with pytest.raises(OperatorError, match="run failed: the demo agent failed on purpose"):
        await chat("webex", "fail")
    assert "This answer was cut off." in capsys.readouterr().out


def test_the_users_own_set_up_is_ignored_and_nothing_is_left(demo, tmp_path):
    (tmp_path / ".env").write_text("this is not a setting")
    (tmp_path / "threadline.toml").write_text("nor is this")
    half_set = {"SLACK_ALLOW": "U1", "WEBEX_BOT_TOKEN": "x", "THREADLINE_AGENT_URL": "nonsense"}
    with demo(tmp_path, "--platform", "slack", "--say", "hello", **half_set) as process:
        out, errors = process.communicate()
    assert (process.returncode, errors) == (0, "")
    assert "You said: “hello”" in out
    assert {path.name for path in tmp_path.iterdir()} == {".env", "threadline.toml"}


@pytest.mark.realtime
@pytest.mark.parametrize(("saved_for", "sent"), [("", "Bearer saved"), ("another", None)])
async def test_a_saved_token_goes_only_to_its_own_agent(demo, tmp_path, saved_for, sent):
    async with ScriptedAgent() as agent:
        saved = f"THREADLINE_AGENT_URL={agent.url}{saved_for}\nTHREADLINE_AGENT_TOKEN=saved\n"
        (tmp_path / ".env").write_text(saved)
        with demo(tmp_path, "--say", "hi", "--agent-url", agent.url) as process:
            out, _ = await asyncio.to_thread(process.communicate)
    assert "You said: hi" in out
    assert agent.runs[0].headers.get("Authorization") == sent


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--platform", "irc"], "--platform must be one of: slack, teams"),
        (["--say", " "], "--say needs some text"),
        (["--agent-url", "localhost:9000"], "--agent-url is not valid"),
        (
            ["--agent-url", "http://127.0.0.1:9/", "--agent-protocol", "x"],
            "--agent-protocol is not",
        ),
        (["--agent-token", "secret"], "need --agent-url"),
        (["--port", "{taken}"], "Try another --port"),
    ],
)
def test_a_mistake_gives_one_line(demo, tmp_path, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [each.format(taken=taken.getsockname()[1]) for each in arguments]
        with demo(tmp_path, *arguments) as process:
            _, errors = process.communicate()
    assert process.returncode == 1
    assert cause in errors
    assert len(errors.splitlines()) == 1


def test_the_address_is_printed_and_ctrl_c_gives_one_line(demo, tmp_path):
    with demo(tmp_path, "--port", "0", "--no-browser", "--platform", "teams") as process:
        first_line = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert first_line.startswith("The playground is at http://127.0.0.1:")
    assert first_line.endswith("/#teams\n")
    assert (process.returncode, errors) == (0, "Stopped.\n")
    assert not list(tmp_path.iterdir())
