"""One gateway among all eight simulators, and the two ordeals that it is put through."""

import asyncio
import random
import statistics
import time
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from gateway.simulators import PLATFORMS, simulator_for
from tests.chaos.traffic import MESSAGES_A_CHAT, Agent, People, misbehave
from tests.chaos.verdict import LEFT_OPEN, UNANSWERED, judge
from tests.support.agent import ScriptedAgent
from tests.support.clock import until

_TOKEN = "chaos-metrics-token"
_LIFE_SECONDS = (0.3, 6)
_SETTLING_SECONDS = 300
# A Telegram draft and a typing sign cannot be withdrawn, but lapse within this time.
_LAPSING_SECONDS = 32
_SOAK_CHAT_SECONDS = 1.5


class Trial:
    def __init__(self, deployment, sims, agent, seed):
        self.deployment = deployment
        self.sims = sims
        self.agent = agent
        self.people = People(sims, deployment, seed)
        self.kills = []
        self._seed = seed

    async def warm_up(self):
        """One calm message on each platform, from which the gateway learns if tools are used."""
        for _ in self.sims:
            self.people.begin_chat(messages=1)
        await self._settle()

    async def time_a_recovery(self):
        """Seconds from a kill in mid-answer on every platform until each chat has its ending."""
        self.agent.stalls, turns = True, len(self.agent.turns) + len(self.sims)
        for _ in self.sims:
            self.people.begin_chat(messages=1)
        await until(lambda: len(self.agent.turns) == turns)
        await asyncio.sleep(1.5)
        self.agent.stalls = False
        self.kills.append(time.time())
        # A seed with which the restart itself is left alone.
        await self.deployment.crash(random.Random(0))
        await until(lambda: not self._judge().breaches[UNANSWERED])
        return time.time() - self.kills[-1]

    def begin_faults(self):
        self.agent.cuts_streams = True
        for sim in self.sims:
            misbehave(sim, self._seed)

    async def kill_under_traffic(self, messages, kills):
        chance, chats = random.Random(self._seed), messages // MESSAGES_A_CHAT
        for life in range(kills):
            count = (life + 1) * chats // kills - life * chats // kills
            seconds = chance.uniform(*_LIFE_SECONDS)
            for _ in range(count):
                self.people.begin_chat()
                await asyncio.sleep(seconds / count)
            await asyncio.sleep(0 if count else seconds)
            self.kills.append(time.time())
            self.kills += await self.deployment.crash(chance) or []

    async def soak(self, minutes):
        """Returns the megabytes in use in each tenth of the time."""
        tenths = []
        for _ in range(10):
            samples, end = [], time.monotonic() + minutes * 6
            while time.monotonic() < end:
                self.people.begin_chat()
                await asyncio.sleep(_SOAK_CHAT_SECONDS)
                samples.append(self.deployment.megabytes)
            tenths.append(statistics.median(samples))
        return tenths

    async def verdict(self):
        await self._settle()
        deadline = time.monotonic() + _LAPSING_SECONDS
        while True:
            verdict = self._judge()
            if not verdict.breaches[LEFT_OPEN] or time.monotonic() > deadline:
                return verdict
            await asyncio.sleep(2)

    def _judge(self):
        return judge(self.people.chats, self.agent, self.kills, self.deployment.log)

    async def _settle(self):
        await asyncio.wait_for(self.people.finish(), _SETTLING_SECONDS)
        deadline, quiet = time.monotonic() + _SETTLING_SECONDS, 0
        while quiet < 3 and time.monotonic() < deadline:
            await asyncio.sleep(0.3)
            quiet = 0 if await self._is_busy() else quiet + 1

    async def _is_busy(self):
        headers = {"Authorization": f"Bearer {_TOKEN}"}
        url = f"{self.deployment.url}/metrics"
        async with aiohttp.request("GET", url, headers=headers, raise_for_status=True) as response:
            families = text_string_to_metric_families(await response.text())
        return any(
            sample.value and sample.labels["state"] in ("waiting", "running")
            for family in families
            if family.name == "threadline_jobs"
            for sample in family.samples
        )


@asynccontextmanager
async def trial(kind, folder, settings, seed, *, uses_tools):
    """`kind` is the deployment's class."""
    async with AsyncExitStack() as stack:
        server, agent = await stack.enter_async_context(ScriptedAgent()), Agent(seed, uses_tools)
        server.script = agent.script
        sims = [await stack.enter_async_context(simulator_for(name)) for name in PLATFORMS]
        environment = {"THREADLINE_AGENT_URL": server.url, "THREADLINE_METRICS_TOKEN": _TOKEN}
        for sim in sims:
            # Raised quotas keep the trial to minutes. Its 429s are injected instead.
            sim.quotas, sim.latency = False, 0.04
            environment |= sim.environment() | {f"{sim.name.upper()}_RATE_SCALE": "50"}
            if hasattr(sim, "stream_seconds"):
                # A stream that the platform ended would hide that the gateway had not.
                sim.stream_seconds = 86_400
        deployment = kind(folder, environment | settings)
        stack.push_async_callback(deployment.close)
        await deployment.start()
        started = Trial(deployment, sims, agent, seed)
        try:
            await started.warm_up()
            yield started
        finally:
            (folder / "gateway.log").write_text(deployment.log)
