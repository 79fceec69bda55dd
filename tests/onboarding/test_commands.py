"""What holds for every command."""

from importlib.metadata import version

import pytest

pytestmark = pytest.mark.realtime

COMMANDS = [
    "demo --agent-url http://127.0.0.1:9/",
    "init",
    "doctor",
    "manifest slack",
    "serve",
    "chat",
    "forget --person U1",
    "move",
    "failed list",
    "failed retry --all",
]


@pytest.mark.parametrize("command", COMMANDS)
async def test_ctrl_c_while_starting_gives_one_line(threadline, monkeypatch, folder, command):
    def interrupt(_):
        raise KeyboardInterrupt

    (folder / ".env").touch()
    monkeypatch.setattr("gateway.environment.parse_stream", interrupt)
    for module in ("gateway.process", "gateway.terminal.launch"):
        monkeypatch.setattr(f"{module}.configure_logging", lambda *_: None)
    outcome = await threadline(*command.split())
    assert outcome.code == 130
    [line] = outcome.text.strip().splitlines()
    assert line.startswith(("Stopped.", "Bye."))


@pytest.mark.parametrize("command", COMMANDS)
async def test_help_names_an_options_value_by_meaning_and_not_by_type(threadline, command):
    outcome = await threadline(*command.split(), "--help")
    options = outcome.text.split("Options:")[1]
    assert not any(name in options for name in ("<str>", "<int", "<list", "<path>"))


@pytest.mark.parametrize("command", ["failed list", "failed retry --all", "forget --person U1"])
async def test_a_mistyped_account_does_not_pass_for_an_empty_one(threadline, command):
    outcome = await threadline(*command.split(), "--account", "slak/support")
    assert (outcome.code, outcome.text) == (
        1,
        "--account: there is no 'slak'. Did you mean slack?\n",
    )


async def test_the_version_is_shown(threadline):
    assert (await threadline("--version")).text == f"threadline {version('threadline')}\n"
