"""What is under test: the one class that starts, kills and addresses the gateway.

`--cluster` puts `tests.chaos.cluster.Cluster`, which has the same members, in its place.
"""

import asyncio
import time

from tests.support.process import GatewayProcess


class OneMachine:
    def __init__(self, folder, environment):
        """`folder` is empty. `environment` names the agent, the platforms and the metrics token."""
        data = {"THREADLINE_DATA_DIR": str(folder / "data")}
        self._gateway = GatewayProcess(folder, environment | data)

    @property
    def url(self):
        """Where the next webhook goes, and where `/metrics` is read."""
        return self._gateway.url

    @property
    def log(self):
        """All that every process has logged so far."""
        return self._gateway.log

    @property
    def megabytes(self):
        return self._gateway.megabytes

    async def start(self):
        await self._gateway.start()

    async def crash(self, chance):
        """`kill -9` one process, and return once its successor listens. `chance` is a `Random`.

        Returns the times of any further kills.
        """
        further = []
        await self._gateway.end()
        await self._gateway.launch()
        if chance.random() < 0.1:
            # This one dies too, in its start-up or just after.
            await asyncio.sleep(chance.uniform(0.2, 2))
            further.append(time.time())
            await self._gateway.end()
            await self._gateway.launch()
        await self._gateway.listening()
        return further

    async def close(self):
        await self._gateway.close()
