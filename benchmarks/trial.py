"""One gateway under one workload, judged by what the simulator showed and when."""

import asyncio
import gc
import math
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate

from benchmarks.agent import WORD, Agent
from benchmarks.gateways import Measured
from gateway.simulators import simulator_for

PLATFORM_SECONDS = 0.05


@dataclass(frozen=True)
class Workload:
    platform: str
    people: int
    words: int
    pace: int
    """Words a second."""
    arriving: float = 0
    """The questions come evenly over so many seconds."""
    quotas: bool = False
    patience: float = 60
    """Seconds from the first question, after which an unfinished answer counts as lost."""
    warm_up: int = 20
    """Short replies beforehand, so that no lazy import or compiler's first pass is measured."""


@dataclass(frozen=True)
class Figures:
    """Times are in milliseconds. A word that was never shown has an endless lag."""

    start_95: float
    """From a question until the agent's first word. A wait there would not show as lag."""
    at_once: int
    """The most answers that the agent was writing at one time."""
    first_word: float
    mean_lag: float
    lag_95: float
    acknowledgement_99: float
    done_95: float
    """From the agent's last word until the message is finished."""
    processor: float
    """For one reply."""
    megabytes: float
    whole: int
    throttled: int
    calls: float
    """For one reply."""
    harness_load: float
    """The share of one core that the agent and the simulator took."""
    refusals: dict[str, int]


class Audience:
    """People who each ask one question, in a conversation of their own."""

    def __init__(self, simulator, agent, workload):
        self._simulator, self._agent, self._workload = simulator, agent, workload
        self.written = {}
        self.asked = {}
        self.acknowledgements = []
        self._messages = defaultdict(dict)
        self._last_write = {}
        simulator.on_call = self._watch

    async def ask_and_wait(self):
        workload = self._workload
        asking = [
            asyncio.create_task(self._ask(index * workload.arriving / workload.people))
            for index in range(workload.people)
        ]
        await asyncio.wait(asking, timeout=workload.patience)
        for task in asking:
            if not task.cancel():
                task.result()

    async def _ask(self, delay):
        await asyncio.sleep(delay)
        simulator, workload = self._simulator, self._workload
        # A mention in a channel and a private chat are where the peers stream natively.
        room = simulator.room(simulator.person("Reader"), group=simulator.name == "slack")
        number, question = self._agent.question(workload.words, workload.pace)
        self.written[room] = self._agent.written[number]
        self.asked[room] = time.time()
        delivery = simulator.write(room, question)
        # Slack sends a mention twice, and each call is timed by itself.
        twin, delivery.twin = getattr(delivery, "twin", None), None
        for each in filter(None, (delivery, twin)):
            started = time.perf_counter()
            while (await simulator.deliver(each)).status != 200:
                await asyncio.sleep(1)
            self.acknowledgements.append(time.perf_counter() - started)
        await asyncio.sleep(workload.words / workload.pace)
        while not any(
            not shown.streaming and _words_in(shown.body) == workload.words
            for shown in room.answers
        ):
            await asyncio.sleep(0.2)

    def _watch(self, call):
        """Drafts vanish from the room, so each message is kept as it appears."""
        if (room := call.room) and not room.messages[-1].author:
            self._messages[room][room.messages[-1].id] = room.messages[-1]
            if call.writes and not call.refusal:
                self._last_write[room] = time.time()

    def lags(self, room):
        written, lags = self.written[room], []
        versions = (each for shown in self._messages[room].values() for each in shown.versions)
        for at, body in sorted(versions):
            lags += [at - sent for sent in written[len(lags) : _words_in(body)]]
        return lags + [math.inf] * (self._workload.words - len(lags))

    def start_after(self, room):
        return self.written[room][0] - self.asked[room] if self.written[room] else math.inf

    def most_at_once(self):
        spans = [(each[0], each[-1]) for each in self.written.values() if each]
        changes = sorted(change for first, last in spans for change in ((first, 1), (last, -1)))
        return max(accumulate(step for _, step in changes), default=0)

    def is_whole(self, room):
        """Every word once, in order, in finished messages."""
        text = " ".join(shown.body for shown in room.answers if not shown.streaming)
        return list(map(int, WORD.findall(text))) == list(range(self._workload.words))

    def done_after(self, room):
        return self._last_write[room] - self.written[room][-1] if self.is_whole(room) else math.inf


def _words_in(body):
    """How far into the answer a message reaches."""
    numbers = WORD.findall(body[-80:])
    return int(numbers[-1]) + 1 if numbers else 0


def _percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1] if values else math.inf


async def run_trial(name, workload, settings):
    async with Agent().serving() as agent, simulator_for(workload.platform) as simulator:
        simulator.latency, simulator.quotas = PLATFORM_SECONDS, workload.quotas
        environment = simulator.environment() | settings | {"THREADLINE_AGENT_URL": agent.url}
        if not workload.quotas:
            environment[f"{workload.platform.upper()}_RATE_SCALE"] = "10000"
        with tempfile.TemporaryDirectory() as folder:
            gateway = Measured(name, folder, environment)
            try:
                await gateway.start()
                simulator.webhook_url = f"{gateway.url}/webhooks/{workload.platform}"
                return await _measure(gateway, simulator, agent, workload)
            finally:
                await gateway.close()


async def _measure(gateway, simulator, agent, workload):
    if workload.warm_up:
        short = replace(workload, people=workload.warm_up, words=100, pace=100, arriving=1)
        await Audience(simulator, agent, short).ask_and_wait()
    await asyncio.sleep(0.5)
    simulator.calls.clear()
    audience = Audience(simulator, agent, workload)
    # A collection in this process would be counted as the gateway's delay.
    gc.collect()
    gc.disable()
    started, own, used = time.monotonic(), time.process_time(), gateway.processor_seconds
    await audience.ask_and_wait()
    harness_load = (time.process_time() - own) / (time.monotonic() - started)
    gc.enable()
    await asyncio.sleep(0.3)
    rooms = audience.written
    lags = [audience.lags(room) for room in rooms]
    every_lag = [lag for each in lags for lag in each]
    refusals = Counter(f"{call.name}: {call.refusal}" for call in simulator.refusals)
    return Figures(
        start_95=1000 * _percentile([audience.start_after(room) for room in rooms], 0.95),
        at_once=audience.most_at_once(),
        first_word=1000 * statistics.median(each[0] for each in lags),
        mean_lag=1000 * statistics.fmean(every_lag),
        lag_95=1000 * _percentile(every_lag, 0.95),
        acknowledgement_99=1000 * _percentile(audience.acknowledgements, 0.99),
        done_95=1000 * _percentile([audience.done_after(room) for room in rooms], 0.95),
        processor=1000 * (gateway.processor_seconds - used) / workload.people,
        megabytes=gateway.peak_megabytes,
        whole=sum(map(audience.is_whole, rooms)),
        throttled=sum(
            count for why, count in refusals.items() if "ratelimited" in why or "Too Many" in why
        ),
        calls=len(simulator.calls) / workload.people,
        harness_load=harness_load,
        refusals=dict(refusals),
    )
