"""Three nodes on PostgreSQL and NATS, for `python -m tests.chaos --cluster`."""

import asyncio
import itertools
import signal
from collections import Counter
from contextlib import ExitStack

from gateway.queue.shared_lease import LEASE_SECONDS
from tests.support.process import GatewayProcess
from tests.support.servers import Nats, Postgres

# In this order, so that even the shortest trial has one of each.
_ROUND = ("kill", "pause", "database", "broker", "kill", "kill", "pause", "kill")
_OUTAGE_SECONDS = (0, 4)


class Cluster:
    def __init__(self, folder, environment):
        self._folder = folder
        self._environment = environment
        self._servers = ExitStack()
        self._nodes = []
        self._turns = itertools.count()
        self._ordeals = itertools.cycle(_ROUND)
        self._out = set()
        """The nodes that a load balancer would pass over."""
        self._pausing = None
        self.suffered = Counter()

    @property
    def url(self):
        nodes = [node for node in self._nodes if node not in self._out]
        return nodes[next(self._turns) % len(nodes)].url

    @property
    def log(self):
        return "\n".join(node.log for node in self._nodes)

    @property
    def megabytes(self):
        return max(node.megabytes for node in self._nodes)

    async def start(self):
        self._database, self._broker = Postgres(durable=True), Nats()
        for server in (self._database, self._broker):
            await asyncio.to_thread(self._servers.enter_context, server)
        shared = {
            "THREADLINE_DATABASE_URL": self._database.new_url(),
            "THREADLINE_QUEUE_URL": self._broker.new_url(),
        }
        self._nodes = [GatewayProcess(self._folder, shared | self._environment) for _ in range(3)]
        await asyncio.gather(*(node.start() for node in self._nodes))

    async def crash(self, chance):
        ordeal = next(self._ordeals)
        self.suffered[ordeal] += 1
        if ordeal in ("database", "broker"):
            server = self._database if ordeal == "database" else self._broker
            await asyncio.to_thread(server.restart, chance.uniform(*_OUTAGE_SECONDS))
            return
        if ordeal == "pause" and self._pausing:
            await self._pausing
        node = chance.choice([node for node in self._nodes if node not in self._out])
        self._out.add(node)
        if ordeal == "pause":
            node.process.send_signal(signal.SIGSTOP)
            # Most pauses outlast the node's leases, and traffic goes on meanwhile.
            seconds = chance.uniform(0.5, 1.75) * LEASE_SECONDS
            self._pausing = asyncio.create_task(self._resume(node, seconds))
        else:
            await node.end()
            await node.start()
            self._out.remove(node)

    async def _resume(self, node, seconds):
        await asyncio.sleep(seconds)
        node.process.send_signal(signal.SIGCONT)
        self._out.remove(node)

    async def close(self):
        if self._pausing:
            self._pausing.cancel()
        await asyncio.gather(*(node.close() for node in self._nodes))
        await asyncio.to_thread(self._servers.close)
        print("\nThe cluster's ordeals:", *(f"{name} {n}" for name, n in self.suffered.items()))
