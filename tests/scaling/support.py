import asyncio
from contextlib import contextmanager, suppress

import aiohttp

from gateway.queue.job import Handler
from gateway.settings import Settings
from gateway.store.database import StoreUnavailable
from gateway.store.opening import open_database


def database_at(url):
    return open_database(Settings(database_url=url))


def with_queue(url):
    return Settings(database_url="postgresql://", queue_url=url)


async def readiness(node):
    async with aiohttp.request("GET", f"{node.url}/readyz") as response:
        return response.status


def route_to(node):
    for name, simulator in node.sims.items():
        simulator.webhook_url = f"{node.url}/webhooks/{name}"


@contextmanager
def cut_off(*nodes):
    """From the database only. This needs no sockets, and so works on the virtual clock."""
    for node in nodes:
        node.gateway.database._transact = lambda works: [
            (None, StoreUnavailable("cut off")) for _ in works
        ]
    try:
        yield
    finally:
        for node in nodes:
            del node.gateway.database._transact


class Poisoned(Handler):
    def __init__(self):
        self.seen = []

    async def handle(self, job):
        self.seen.append(job.attempts)
        raise RuntimeError

    async def give_up(self, job):
        self.seen.append("sorry")


class Relay:
    """Stands between a client and a test's server, and can go quiet or lose a response."""

    def __init__(self, server):
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.lose_answer_to = None
        """Bytes. The next request that holds them arrives, and then its connection drops."""
        self.refusing = False
        self.refuses_after_loss = False
        self._port = server.port
        self._ends = []

    def before(self, url):
        return url.replace(f":{self._port}", f":{self._server.sockets[0].getsockname()[1]}")

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.flowing.set()
        for end in self._ends:
            end.close()

    async def _connect(self, reader, writer):
        if self.refusing:
            return writer.close()
        answers, server = await asyncio.open_connection("127.0.0.1", self._port)
        self._ends += [writer, server]
        lost = asyncio.Event()
        await asyncio.gather(self._ask(reader, server, lost), self._answer(answers, writer, lost))
        return None

    async def _ask(self, reader, server, lost):
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                await self.flowing.wait()
                if self.lose_answer_to and self.lose_answer_to in data:
                    self.lose_answer_to, self.refusing = None, self.refuses_after_loss
                    lost.set()
                server.write(data)
        server.close()

    async def _answer(self, answers, client, lost):
        with suppress(ConnectionError):
            while (data := await answers.read(2**16)) and not lost.is_set():
                client.write(data)
        client.close()
