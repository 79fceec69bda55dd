"""The people, the agent and the platforms' bad moments.

A question is one word, `ask7x`. The answer to a turn of questions 7 and 8 is `re7x re8x`, then
`a7w0x a7w1x ...`, so that every word in a chat says whose it is and where it belongs.
"""

import asyncio
import math
import random
import re
import time
from dataclasses import dataclass, field

from gateway.simulators.room import Room
from gateway.simulators.simulator import Fault, Simulator
from tests.support.agent import HANG_UP, text, tool

# The most that Gmail answers in one thread in an hour.
MESSAGES_A_CHAT = 5
_REDELIVERED = 0.1
_CUT = 0.04
_LONG = 0.04
_FAULTS = {"throttle": 0.015, "outage": 0.015, "lost": 0.005}


@dataclass
class Chat:
    sim: Simulator
    room: Room
    asked: dict[int, float] = field(default_factory=dict)
    """When each question was written, by its number."""


@dataclass
class Turn:
    questions: tuple[int, ...]
    words: list[str]
    cut: bool
    runs: int = 0


class Agent:
    """With tools, it acts as soon as it is called, whether or not anyone hears of it."""

    def __init__(self, seed, uses_tools):
        self.uses_tools = uses_tools
        self.cuts_streams = False
        self.stalls = False
        self.turns = {}
        self._seed = seed

    def script(self, run):
        # Quoted lines are context: what was said before.
        own = "\n".join(line for line in run.text.splitlines() if not line.startswith(">"))
        questions = tuple(map(int, re.findall(r"ask(\d+)x", own)))
        turn = self.turns.setdefault(questions, self._plan(questions))
        turn.runs += 1
        return self._steps(turn)

    def _plan(self, questions):
        chance = random.Random(f"{self._seed} {questions[0]}")
        count = 500 if chance.random() < _LONG else chance.randint(5, 40)
        words = [f"re{each}x" for each in questions]
        words += [f"a{questions[0]}w{index}x" for index in range(count)]
        return Turn(questions, words, self.cuts_streams and chance.random() < _CUT)

    def _steps(self, turn):
        if self.uses_tools:
            yield from tool("pay", {"order": turn.questions[0]}, seconds=0.2)
        answer = " ".join(turn.words)
        steps = list(text(answer, pause=0.1, size=max(30, len(answer) // 12)))
        if self.stalls:
            steps.insert(2, 600)
        yield from [*steps[: len(steps) // 2], HANG_UP] if turn.cut else steps


class People:
    def __init__(self, sims, deployment, seed):
        self.chats = []
        self.redeliveries = 0
        self._sims = sims
        self._deployment = deployment
        self._seed = seed
        self._tasks = []

    def begin_chat(self, messages=MESSAGES_A_CHAT):
        """On each platform in turn, and in a group one time in three."""
        number = len(self.chats)
        chance, sim = random.Random(f"{self._seed} chat {number}"), self._next_sim()
        room = sim.room(sim.person("Ilka"), group=sim.has_groups and chance.random() < 1 / 3)
        self.chats.append(chat := Chat(sim, room))
        first = number * MESSAGES_A_CHAT
        self._begin(self._talk(chat, range(first, first + messages), chance))

    async def finish(self):
        """Wait until every message and every redelivery is acknowledged."""
        while self._tasks:
            await self._tasks.pop()

    def _next_sim(self):
        return self._sims[len(self.chats) % len(self._sims)]

    def _begin(self, work):
        self._tasks.append(asyncio.create_task(work))

    async def _talk(self, chat, numbers, chance):
        for number in numbers:
            chat.asked[number] = time.time()
            delivery = chat.sim.write(chat.room, f"ask{number}x")
            await self._deliver(chat.sim, delivery)
            if chance.random() < _REDELIVERED:
                self.redeliveries += 1
                self._begin(self._deliver(chat.sim, delivery, after=chance.uniform(0, 6)))
            # Some follow at once, some during the answer, and some after it.
            await asyncio.sleep(chance.choice((0, 0.5, 2, 4)) * chance.uniform(0.5, 1))

    async def _deliver(self, sim, delivery, after=0):
        """As a platform does: again and again, until it is acknowledged."""
        await asyncio.sleep(after)
        while True:
            sim.webhook_url = f"{self._deployment.url}/webhooks/{sim.name}"
            status = (await sim.deliver(delivery)).status
            if status == 200:
                return
            assert status == 0 or status >= 500, f"{sim.name}'s webhook was refused with {status}"
            await asyncio.sleep(0.5)


def misbehave(sim, seed):
    """From now on, some calls get a 429 or a 5xx, and some writes lose their response."""
    chance = random.Random(f"{seed} {sim.name}")
    for kind, share in _FAULTS.items():

        def strikes(call, kind=kind, share=share):
            return (call.writes or kind != "lost") and chance.random() < share

        sim.faults.append(Fault(kind, times=math.inf, seconds=1, when=strikes))
