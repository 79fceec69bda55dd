"""`threadline` as a real process, for what cannot be shown inside the tests' own."""

import asyncio
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import aiohttp

from tests.support.ports import Port

_ROOT = Path(__file__).parents[2]


async def _launch(folder, environment, *arguments, **options):
    """With none of the developer's own variables, and away from their `.env`."""
    variables = {"PATH": os.environ["PATH"], "PYTHONPATH": str(_ROOT), **environment}
    return await asyncio.create_subprocess_exec(
        sys.executable,
        *("-m", "gateway", *arguments),
        cwd=folder,
        env=variables,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        **options,
    )


async def command(folder, environment, *arguments):
    """Run a command to its end. Returns its exit status and all that it printed."""
    process = await _launch(folder, environment, *arguments)
    output, _ = await process.communicate()
    return process.returncode, output.decode()


class GatewayProcess:
    """One `serve`, which keeps its port and its log from life to life."""

    def __init__(self, folder, environment, *arguments):
        self.folder = folder
        self.environment = environment
        self.process = None
        self._arguments = arguments
        self._log = bytearray()
        self._port = Port()
        self.port = self._port.number
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.decode(errors="replace")

    @property
    def megabytes(self):
        """Resident memory. Linux only."""
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6

    async def launch(self):
        arguments = ("serve", "--port", str(self.port), *self._arguments)
        self.process = await _launch(self.folder, self.environment, *arguments)
        self._reading = asyncio.create_task(self._read(self.process.stdout))

    async def listening(self, seconds=90):
        deadline = time.monotonic() + seconds
        while (await self.get("/healthz"))[0] != 200:
            assert self.process.returncode is None, f"the gateway has exited:\n{self.log[-3000:]}"
            assert time.monotonic() < deadline, f"the gateway does not listen:\n{self.log[-3000:]}"
            await asyncio.sleep(0.05)

    async def start(self):
        await self.launch()
        await self.listening()

    async def end(self, number=signal.SIGKILL):
        """Send the signal, and return the exit status."""
        with suppress(ProcessLookupError):
            self.process.send_signal(number)
        await self._reading
        return await self.process.wait()

    async def get(self, path, token=""):
        """The status and the body. The status is 0 if nothing answers."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            async with aiohttp.request("GET", self.url + path, headers=headers) as response:
                return response.status, await response.text()
        except aiohttp.ClientError:
            return 0, ""

    async def close(self):
        if self.process:
            await self.end()
        self._port.release()

    async def _read(self, output):
        while chunk := await output.read(2**16):
            self._log += chunk
