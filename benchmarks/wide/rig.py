"""A metered gateway in a process of its own, between a simulator and a scripted agent."""

import asyncio
import json
import sys
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import aiohttp

from gateway.simulators import simulator_for
from tests.support.agent import ScriptedAgent
from tests.support.process import GatewayProcess

TOKEN = "token-for-the-benchmark"


class Cost(NamedTuple):
    seconds: float
    """Of processor time, in all of the gateway's threads."""
    megabytes: float = 0
    """How far resident memory rose."""
    own_stall: float = 0
    """The most processor time that the loop's thread spent between two ticks."""
    stall: float = 0
    """The same for all threads, but no more than the clock showed."""
    clock_stall: float = 0


class _MeteredProcess(GatewayProcess):
    async def launch(self):
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "benchmarks.wide.probe", "serve", "--port", str(self.port)),
            cwd=self.folder,
            env={"PYTHONPATH": str(Path(__file__).parents[2]), **self.environment},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        self._reading = asyncio.create_task(self._read(self.process.stdout))


class Rig:
    def __init__(self, sim, agent, process, client):
        self.sim, self.agent, self.process, self.client = sim, agent, process, client

    async def get(self, path):
        async with self.client.get(path) as response:
            return await response.text()

    async def cost_of(self, work):
        await self.get("/probe/begin")
        await work
        return Cost(*json.loads(await self.get("/probe/end")))

    async def answered(self, room, delivery):
        """Deliver a message, and wait for all that follows."""
        earlier = len(room.answers)
        await self.sim.deliver(delivery)
        await until(lambda: len(room.answers) > earlier)
        await self.get("/probe/idle")

    async def ask(self, room, text="hello", **options):
        await self.answered(room, self.sim.write(room, text, **options))


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"nothing came in {seconds} s"
        await asyncio.sleep(0.002)


@asynccontextmanager
async def rigged(platform="telegram", *, config="", api=False, metered=True, **settings):
    """`config` is the text of threadline.toml. A setting of None is left out."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "threadline.toml").write_text(config)
        agent = await stack.enter_async_context(ScriptedAgent())
        sim = await stack.enter_async_context(simulator_for(platform))
        sim.quotas = False
        environment = {
            **sim.environment(),
            "THREADLINE_AGENT_URL": agent.url,
            "THREADLINE_DATA_DIR": str(folder / "data"),
            "THREADLINE_API_TOKEN": TOKEN if api else None,
            "THREADLINE_METRICS_TOKEN": TOKEN,
            "THREADLINE_MAX_PER_MINUTE": "100000",
            **settings,
        }
        kind = _MeteredProcess if metered else GatewayProcess
        process = kind(folder, {name: value for name, value in environment.items() if value})
        stack.push_async_callback(process.close)
        sim.webhook_url = f"{process.url}/webhooks/{platform}"
        client = aiohttp.ClientSession(
            process.url, headers={"Authorization": f"Bearer {TOKEN}"}, raise_for_status=True
        )
        await stack.enter_async_context(client)
        await process.start()
        try:
            yield Rig(sim, agent, process, client)
        except Exception as error:
            error.add_note(f"The gateway's log ends:\n{process.log[-3000:]}")
            raise
