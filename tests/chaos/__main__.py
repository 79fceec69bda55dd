"""`make chaos`. The exit status is 1 if any guarantee was broken."""

import argparse
import asyncio
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name

from tests.chaos.deployment import OneMachine
from tests.chaos.trial import trial

_AGENTS = {"plain": False, "tools": True}
# From the third tenth of a soak, by when caches have filled, to the last.
_MOST_GROWTH = 0.05


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    option = parser.add_argument
    option("--short", action="store_true", help="80 messages and 3 kills, in under a minute")
    option("--messages", type=int, default=2000)
    option("--kills", type=int, default=50)
    option("--seed", type=int, default=random.randrange(10**6))
    option("--agent", choices=_AGENTS, help="only this one of the two")
    option("--soak", type=float, metavar="MINUTES", help="no kills: watch the memory instead")
    option("--recovery", action="store_true", help="one kill: time the answers after it")
    option("--cluster", action="store_true", help="several nodes on a shared store")
    option("--set", action="append", default=[], metavar="NAME=VALUE", help="a gateway setting")
    options = parser.parse_args()
    if options.short:
        options.messages, options.kills = 80, 3
    return options


async def run(options, agent):
    kind = resolve_name("tests.chaos.cluster:Cluster") if options.cluster else OneMachine
    folder, began = Path(tempfile.mkdtemp(prefix="threadline-chaos-")), time.monotonic()
    settings = dict(each.split("=", 1) for each in options.set)
    memory = []
    async with trial(kind, folder, settings, options.seed, uses_tools=_AGENTS[agent]) as scene:
        if options.recovery:
            seconds = await scene.time_a_recovery()
            print(f"Agent: {agent}. From the kill to the last of eight endings: {seconds:.1f} s.")
        elif options.soak:
            scene.begin_faults()
            memory = await scene.soak(options.soak)
        else:
            scene.begin_faults()
            await scene.kill_under_traffic(options.messages, options.kills)
        verdict = await scene.verdict()
    print(f"\nAgent: {agent}. Seed {options.seed}, {time.monotonic() - began:.0f} s.")
    report(scene, verdict)
    is_flat = not memory or report_memory(memory)
    if verdict.passed and is_flat:
        shutil.rmtree(folder)
        return True
    (folder / "chats.txt").write_text(transcripts(verdict))
    print(f"FAILED. The chats, the log and the store are in {folder}")
    return False


def report(scene, verdict):
    faults = Counter(call.fault for sim in scene.sims for call in sim.calls)
    figures = {
        "messages": sum(len(chat.asked) for chat in scene.people.chats),
        "kills": len(scene.kills),
        "redeliveries": scene.people.redeliveries,
        "429s": faults["throttle"],
        "5xx": faults["outage"],
        "lost responses": faults["lost"],
        "cut agent streams": sum(turn.cut for turn in scene.agent.turns.values()),
        "messages answered whole": verdict.answered,
        "messages ended by a notice": verdict.noticed,
        "doubtful sends counted": verdict.doubtful.total(),
        "duplicates": sum(map(len, verdict.duplicates.values())),
    }
    for name, count in figures.items():
        print(f"{count:7} {name}")
    print()
    for name, chats in verdict.breaches.items():
        where = Counter(chat.sim.name for chat in chats)
        print(f"{len(chats):7} {name}", *(f"({each}: {count})" for each, count in where.items()))


def report_memory(tenths):
    growth = tenths[-1] / tenths[2] - 1
    print("\nMB in each tenth of the time:", *(f"{each:.1f}" for each in tenths))
    print(f"Growth from the third to the last: {growth:+.1%} (at most {_MOST_GROWTH:.0%})")
    return growth <= _MOST_GROWTH


def transcripts(verdict):
    lines = []
    for name, chats in verdict.breaches.items():
        for chat in {id(chat): chat for chat in chats}.values():
            lines.append(f"\n{name}: {chat.sim.name} {chat.room.id}, group={chat.room.group}")
            for message in chat.room.messages:
                written = message.versions[-1][0] if message.versions else 0
                clock = time.strftime("%H:%M:%S", time.localtime(written))
                who = "person" if message.author else "stream" if message.streaming else "bot"
                lines.append(f"  {clock} {who}: {message.text!r}")
    return "\n".join(lines)


async def main(options):
    agents = [options.agent] if options.agent else ["tools"] if options.soak else _AGENTS
    return all(await asyncio.gather(*(run(options, agent) for agent in agents)))


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(read_options())))
