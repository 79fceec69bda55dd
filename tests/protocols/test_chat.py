"""`threadline chat` as a process, under a pseudo-terminal and in a pipe."""

import asyncio
import os
import pty
import re
import sys
import termios
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

import pytest

from tests.protocols.steps import booking, file, heard, said, two_approvals
from tests.support.agent import ScriptedAgent, approval, text, tool
from tests.support.api import TOKEN
from tests.support.clock import until

pytestmark = pytest.mark.realtime
APPROVED, DENIED = {"approved": True}, {"approved": False}
HOSTILE = "\x1b]52;c;ZXZpbA==\x07\x1b[3J\x9b3J\u202e"
# As a shell does, so that the terminal turns Ctrl-C into a signal.
TAKE_THE_TERMINAL = (
    "import fcntl, runpy, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0);"
    "runpy.run_module('gateway', run_name='__main__')"
)


def launch(folder, environment, *arguments, **options):
    root = str(Path(__file__).parents[2])
    variables = {"PYTHONPATH": root, "TERM": "xterm", "LANG": "C.UTF-8", **environment}
    return asyncio.create_subprocess_exec(
        sys.executable, *arguments, cwd=folder, env=variables, start_new_session=True, **options
    )


async def piped(folder, environment, typed, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await launch(folder, environment, "-m", "gateway", "chat", *arguments, **pipes)
    output, notes = await process.communicate(typed.encode())
    return process.returncode, output.decode(), notes.decode()


class Terminal:
    def __init__(self, keys, process):
        self.raw, self.process, self._keys, self._seen = b"", process, keys, 0

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", self.raw.decode(errors="ignore"))

    def read(self):
        with suppress(OSError):
            self.raw += os.read(self._keys, 2**16)

    def press(self, keys):
        os.write(self._keys, keys.encode())

    async def shows(self, wanted):
        try:
            await until(lambda: wanted in self.text[self._seen :])
        except AssertionError:
            pytest.fail(f"{wanted!r} is not in {self.text[self._seen :]!r}")
        self._seen = self.text.index(wanted, self._seen) + len(wanted)

    async def enter(self, line, prompt="> "):
        await self.shows(prompt)
        self.press(f"{line}\r")


@pytest.fixture
async def agent():
    async with ScriptedAgent() as scripted:
        yield scripted


@pytest.fixture
async def terminal(tmp_path, agent):
    (tmp_path / "loud.py").write_text("async def agent(turn):\n    return turn.text.upper()\n")
    (tmp_path / "threadline.toml").write_text(
        '[agents.loud]\nobject = "loud:agent"\ndescription = "Shouts"\n'
    )
    keys, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 100))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    environment = {"THREADLINE_AGENT_URL": agent.url}
    process = await launch(tmp_path, environment, "-c", TAKE_THE_TERMINAL, "chat", **streams)
    asyncio.get_running_loop().add_reader(keys, (opened := Terminal(keys, process)).read)
    yield opened
    asyncio.get_running_loop().remove_reader(keys)
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
    for each in (keys, device):
        os.close(each)
    assert "Traceback" not in opened.text


async def test_a_conversation_with_commands_and_files(terminal, agent, tmp_path):
    agent.will(tool("search"), text("It is **bold**."))
    await terminal.enter("one")
    await terminal.shows("✓ search")
    await terminal.shows("It is bold.")
    await terminal.enter("/agents")
    await terminal.shows("loud  Shouts")
    await terminal.enter("/use nobody")
    await terminal.shows("Known: default, loud")
    await terminal.enter("/use loud")
    await terminal.enter("quiet")
    await terminal.shows("QUIET")
    await terminal.enter("/use default")
    await terminal.enter("two")
    await terminal.enter("/new")
    await terminal.enter("/help")
    await terminal.shows("/attach PATH")
    (tmp_path / "my notes.txt").write_text("hello")
    await terminal.enter("/attach missing.txt")
    await terminal.shows("There is no file")
    await terminal.enter("/attach 'my notes.txt'")
    (saved := tmp_path / "threadline-files").mkdir()
    (saved / "a.txt").write_text("mine")
    (saved / "link").symlink_to(tmp_path / "elsewhere")
    agent.will(
        *(file(name, name.encode()) for name in ("../a.txt", ".env", "link", "..", "-r f\x1b"))
    )
    await terminal.enter("three")
    await terminal.shows("> ")
    terminal.press("\x04")
    assert await terminal.process.wait() == 0
    assert said(agent.runs[1]) == ["one", "two"] and len(said(agent.runs[2])) == 1
    assert b64decode(agent.runs[2].media[0]["source"]["value"]) == b"hello"
    assert set(os.listdir(saved)) == {"a.txt", "a-2.txt", "env", "link", "link-2", "file", "r_f"}
    assert (saved / "a.txt").read_text() == "mine" and not (tmp_path / "elsewhere").exists()


async def test_approvals_and_forms_take_only_clear_and_timely_answers(terminal, agent):
    agent.will(1, approval("wipe", {"disk": "a"}))
    await terminal.enter("hi")
    await until(lambda: agent.runs)
    terminal.press("y\r")
    await terminal.shows("wipe.")
    await terminal.enter("yes maybe", "[y/N] ")
    await terminal.enter("", "[y/N] ")
    await terminal.shows("Denied.")
    await terminal.shows("You said")
    agent.will(approval())
    agent.will(booking())
    await terminal.enter("again")
    await terminal.enter("y", "[y/N] ")
    for answer in ("0", "3", "4", "", "2, 1"):
        await terminal.enter(answer, "? ")
    await terminal.shows("You said")
    assert heard(agent) == [DENIED, APPROVED, {"nights": 3, "beds": 4, "extras": ["desk", "cot"]}]

    agent.will(two_approvals())
    await terminal.enter("both")
    await terminal.enter("y", "[y/N] ")
    await terminal.shows("[y/N] ")
    terminal.press("\x03")
    await terminal.enter("never mind")
    await terminal.shows("You said: never mind")
    assert APPROVED not in heard(agent)[3:]


async def test_ctrl_c_stops_the_run_and_a_second_one_leaves(terminal, agent):
    for _ in range(2):
        agent.will(text("First words, and no more", pause=100))
        await terminal.enter("hi")
        await terminal.shows("First")
        terminal.press("\x03")
        await terminal.shows("Stopped.")
        await until(lambda: agent.runs[-1].ended)
    await terminal.shows("> ")
    terminal.press("\x03")
    assert await terminal.process.wait() == 130


async def test_nothing_from_the_agent_is_obeyed_by_the_terminal(terminal, agent):
    words = f"{HOSTILE} [red]x[/] [a](https://example.com/{HOSTILE})\n```{HOSTILE}\n{HOSTILE}\n```"
    agent.will(text(words, size=1), tool(HOSTILE, seconds=0.3), approval(HOSTILE, {"a": HOSTILE}))
    agent.will(file(HOSTILE, b"x"), {"type": "RUN_ERROR", "message": HOSTILE})
    await terminal.enter("hi")
    await terminal.shows("[red]x[/]")
    await terminal.enter("y", "[y/N] ")
    await terminal.shows("The run failed")
    await terminal.shows("> ")
    assert not re.search("\x1b]|\x07|\x1b\\[3J|\x9b|\u202e", terminal.raw.decode())


async def test_a_pipe_gets_the_plain_answer_while_the_gateway_runs(start, tmp_path):
    world = await start(THREADLINE_API_TOKEN=TOKEN)
    world.agent.will(tool("search"), text("**Bold**\x1b[2J"), approval())
    world.agent.will(text("Done."))
    half_set_up = world.environment() | {"SLACK_BOT_TOKEN": "xoxb-1"}
    status, output, notes = await piped(tmp_path, half_set_up, "hi\nperhaps\nyes\n")
    assert (status, output) == (0, "**Bold**\\x1b[2J\nDone.\nYou said: yes\n")
    assert "✓ search" in notes and heard(world.agent) == [DENIED]


async def test_another_address_does_not_get_the_saved_token(agent, tmp_path):
    saved = f"THREADLINE_AGENT_URL={agent.url}other\nTHREADLINE_AGENT_TOKEN=saved-token\n"
    (tmp_path / ".env").write_text(saved)
    agent.will(approval())
    status, _, notes = await piped(tmp_path, {}, "hi", "--agent-url", agent.url)
    assert "Authorization" not in agent.runs[0].headers
    assert (status, heard(agent)) == (1, []) and "nothing was approved" in notes


async def test_an_agent_that_is_down_or_unknown_is_one_line(agent, tmp_path):
    await agent.go_down()
    environment = {"THREADLINE_AGENT_URL": agent.url}
    for arguments, cause in (((), "cannot reach"), (("--agent", "x"), "no agent 'x'")):
        status, output, notes = await piped(tmp_path, environment, "hi\n", *arguments)
        assert (status, output, notes.count("\n")) == (1, "", 1) and cause in notes
