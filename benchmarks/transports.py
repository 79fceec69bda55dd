"""What one message costs on each store and transport: `python -m benchmarks.transports`.

One `serve` process answers a steady stream of Slack messages, each in a new conversation, with a
short answer. Times are processor time, read from /proc, so this runs on Linux only.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg

from benchmarks.gateways import processor_seconds
from gateway.simulators import simulator_for
from tests.support.agent import ScriptedAgent, text
from tests.support.clock import until
from tests.support.process import GatewayProcess
from tests.support.servers import Kafka, Missing, Moto, Nats, Postgres

BROKERS = {"sqlite": None, "postgres": None, "nats": Nats, "sqs": Moto, "kafka": Kafka}
COLUMNS = (
    "Set-up",
    "Gateway, ms",
    "Database, ms",
    "Broker, ms",
    "Lock held, ms",
    "Stored, kB",
    "To the 200, ms",
    "To the agent, ms",
    "Idle gateway, %",
    "Memory, MB",
)
ANSWER = " ".join(f"word{number}" for number in range(40))
IDLE_SECONDS = 5


def store_figures(url, folder):
    """The seconds spent inside transactions, and the bytes on disk."""
    if not url:
        return 0, (folder / "threadline.db").stat().st_size
    with psycopg.connect(url) as connection:
        return connection.execute(
            """SELECT (active_time + idle_in_transaction_time) / 1000, pg_database_size(datname)
               FROM pg_stat_database WHERE datname = current_database()"""
        ).fetchone()


async def send(sim, agent, count, rate):
    """Returns the median seconds until the acknowledgement, and until the agent is called."""
    rooms, sent, acknowledged, asked = [sim.room() for _ in range(count)], {}, [], []

    def script(run):
        asked.append(time.monotonic() - sent[run.text])
        return text(ANSWER)

    async def say(number, room):
        await asyncio.sleep(number / rate)
        began = sent[f"question {number}"] = time.monotonic()
        assert (await sim.say(room, f"question {number}")).status == 200
        acknowledged.append(time.monotonic() - began)

    agent.script = script
    await asyncio.gather(*(say(number, room) for number, room in enumerate(rooms)))
    await until(lambda: all(room.text == ANSWER for room in rooms), 300)
    await asyncio.sleep(1)  # The jobs are ended, and PostgreSQL publishes its counters.
    return statistics.median(acknowledged), statistics.median(asked)


async def measure(name, count, rate):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(Postgres(durable=True)) if name != "sqlite" else None
        broker = stack.enter_context(BROKERS[name]()) if BROKERS[name] else None
        async with ScriptedAgent() as agent, simulator_for("slack") as sim:
            sim.quotas, url = False, database and database.new_url()
            settings = {
                "THREADLINE_AGENT_URL": agent.url,
                "THREADLINE_DATA_DIR": str(folder),
                "THREADLINE_DATABASE_URL": url or "",
                "THREADLINE_QUEUE_URL": broker.new_url() if broker else "",
                "SLACK_RATE_SCALE": "1000",
                **(broker.environment() if name == "sqs" else {}),
            }
            node = GatewayProcess(folder, sim.environment() | settings)
            sim.webhook_url = f"{node.url}/webhooks/slack"

            def totals():
                parts = (node, database, broker)
                spent = [processor_seconds(each.process.pid) if each else 0 for each in parts]
                return [*spent, *store_figures(url, folder)]

            try:
                await node.start()
                await send(sim, agent, 20, 5)
                resting = processor_seconds(node.process.pid)
                await asyncio.sleep(IDLE_SECONDS)
                before = totals()
                delays = await send(sim, agent, count, rate)
                *times, size = ((b - a) / count for a, b in zip(before, totals(), strict=True))
                idle = 100 * (before[0] - resting) / IDLE_SECONDS
                milliseconds = [[1000 * each for each in some] for some in (times, delays)]
                return [*milliseconds[0], size / 1000, *milliseconds[1], idle, node.megabytes]
            finally:
                await node.close()


async def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.transports", description=__doc__)
    parser.add_argument("--messages", type=int, default=300)
    parser.add_argument("--rate", type=float, default=15, help="messages a second")
    parser.add_argument("--only", choices=BROKERS, action="append")
    options = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n|" + "---|" * len(COLUMNS))
    for name in options.only or BROKERS:
        try:
            figures = await measure(name, options.messages, options.rate)
        except Missing as missing:
            print(f"| {name} | skipped: {missing} |")
        else:
            cells = (f"{each:.1f}" if each else "" for each in figures)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
