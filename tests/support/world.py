"""The real gateway on loopback, between simulators and a scripted agent."""

import asyncio
import socket
import time
from contextlib import AsyncExitStack

from gateway.app import create_app
from gateway.server import serving
from gateway.simulators import simulator_for
from tests.support.agent import ScriptedAgent
from tests.support.ports import Port


class World:
    """Made by the `start` fixture: `world = await start("slack", SLACK_ALLOW="U1")`.

    A platform is a name, or a simulator whose switches are already set. Keywords are settings,
    and None removes one.
    """

    def __init__(self, folder, platforms, settings):
        self.folder = folder
        simulators = [simulator_for(each) if isinstance(each, str) else each for each in platforms]
        self.sims = {each.name: each for each in simulators}
        self.sim = simulators[0] if simulators else None
        self.agent = ScriptedAgent()
        self.settings = settings
        self.gateway = None
        self._servers = AsyncExitStack()
        self._serving = AsyncExitStack()
        self._port = Port()
        self._servers.callback(self._port.release)

    def environment(self):
        values = {"THREADLINE_AGENT_URL": self.agent.url, "THREADLINE_DATA_DIR": str(self.folder)}
        for simulator in self.sims.values():
            values |= simulator.environment()
        return {name: value for name, value in (values | self.settings).items() if value}

    async def start(self):
        listener = socket.create_server(("127.0.0.1", self._port.number), backlog=1024)
        self.url = f"http://127.0.0.1:{self._port.number}"
        for name, simulator in self.sims.items():
            simulator.webhook_url = f"{self.url}/webhooks/{name}"
        self._serving.callback(listener.close)
        app = create_app(environment=self.environment())
        await self._serving.enter_async_context(serving(app, listener))
        self.gateway = app.state.gateway

    async def stop(self):
        """As a deploy does. With THREADLINE_GRACE_SECONDS="0", running replies are cut off."""
        await self._serving.aclose()

    async def restart(self):
        await self.stop()
        await asyncio.sleep(1)  # No real process comes back sooner.
        await self.start()

    async def settle(self, seconds=600):
        """Wait until the gateway has nothing left to do now."""
        deadline = time.monotonic() + seconds
        while True:
            await asyncio.sleep(0.1)
            if await self.gateway.is_idle():
                return
            assert time.monotonic() < deadline, f"the gateway is still busy after {seconds} s"

    async def count(self, rows):
        """How many rows the store has, as in `count("jobs WHERE state = 'failed'")`."""
        query = f"SELECT count(*) FROM {rows}"
        return await self.gateway.database.run(lambda sql: sql(query).scalar())

    async def ask(self, text="hello", room=None, **options):
        """Say something, by default in a new direct chat, and wait for all that follows."""
        room = room or self.sim.room()
        await self.sim.say(room, text, **options)
        await self.settle()
        return room

    async def __aenter__(self):
        for server in (self.agent, *self.sims.values()):
            await self._servers.enter_async_context(server)
        return self

    async def __aexit__(self, *_):
        async with self._servers:
            await self.stop()
