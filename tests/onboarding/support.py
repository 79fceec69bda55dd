import asyncio
import os
import pty
import re
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from gateway.cli import app
from gateway.environment import read_env_file
from gateway.errors import OperatorError
from tests.support.clock import until

ENV = Path(".env")
# Makes the pseudo-terminal the process's own, so that Ctrl-C and hidden typing are the real ones.
_ON_TERMINAL = "import os; os.login_tty(0); from gateway.cli import main; main()"


@dataclass
class Outcome:
    code: int
    text: str
    stdout: str


def invoke(*arguments, **settings):
    result = CliRunner().invoke(app, arguments, env=settings)
    if isinstance(result.exception, OperatorError):
        return Outcome(1, f"{result.output}{result.exception}\n", result.stdout)
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return Outcome(result.exit_code, result.output, result.stdout)


def written():
    return read_env_file(ENV)


def addresses(sim):
    """The settings that lead to a simulator, without its credentials."""
    return {name: value for name, value in sim.environment().items() if name.endswith("_URL")}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    def __init__(self, arguments, settings):
        self._arguments, self._settings = arguments, settings
        self._output = b""
        self._seen = 0

    @property
    def text(self):
        return re.sub(r"\x1b\[\d*m|\r", "", self._output.decode(errors="replace"))

    async def expect(self, pattern):
        """Wait for output after the last that was expected."""
        search = re.compile(pattern).search
        with suppress(AssertionError):
            await until(lambda: self._closed.is_set() or search(self.text, self._seen), 40)
        match = search(self.text, self._seen)
        assert match, f"no {pattern!r} in:\n{self.text}"
        self._seen = match.end()
        return match

    async def answer(self, question, answer=""):
        await self.expect(f"(?s){question}.*?(>|\\]:) $")
        self.type(f"{answer}\n")

    def type(self, keys):
        os.write(self._terminal, keys.encode())

    async def listening(self):
        return (await self.expect(r"Listening on (http://\S+):"))[1]

    async def ended(self):
        code = await asyncio.wait_for(self._process.wait(), 40)
        await self._closed.wait()
        assert "Traceback" not in self.text, self.text
        return code

    async def interrupt(self):
        self.type("\x03")
        return await self.ended()

    def _read(self):
        with suppress(OSError):
            if chunk := os.read(self._terminal, 65536):
                self._output += chunk
                return
        asyncio.get_running_loop().remove_reader(self._terminal)
        self._closed.set()

    async def __aenter__(self):
        self._terminal, theirs = pty.openpty()
        self._closed = asyncio.Event()
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _ON_TERMINAL, *self._arguments),
            stdin=theirs,
            env=os.environ | self._settings,
        )
        os.close(theirs)
        asyncio.get_running_loop().add_reader(self._terminal, self._read)
        return self

    async def __aexit__(self, *_):
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        asyncio.get_running_loop().remove_reader(self._terminal)
        os.close(self._terminal)
