"""One running gateway: its store, accounts and workers, started and stopped together."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from adapters.pool import Pool
from gateway import api
from gateway.accounts import Account, Commons
from gateway.agents import chat_service
from gateway.approvals.handlers import AnswerHandler, ClickHandler, ClosingHandler
from gateway.config import Config
from gateway.metrics import Metrics
from gateway.operations.upkeep import keep_house
from gateway.queue.workers import Workers
from gateway.store import leases
from gateway.store.database import Database
from gateway.store.opening import open_database, open_files, sole_server
from gateway.turns.agent_run import AgentRuns
from gateway.turns.intake import Intake
from gateway.turns.messages import MessageHandler
from gateway.turns.notices import NoticeHandler
from gateway.turns.references import ReferenceHandler
from gateway.turns.services import Services
from gateway.turns.stops import StopHandler

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, config: Config, database: Database, pool: Pool) -> None:
        self.config = config
        self.settings = settings = config.settings
        self.database = database
        self.metrics = Metrics()
        node = secrets.token_hex(8)
        self.workers = workers = Workers(database, node)
        files = open_files(settings, database)
        accept = Intake(database, workers, settings).accept
        commons = Commons(database, files, pool, self.metrics, node, settings.public_url, accept)
        self.accounts = {each.name: Account(each, commons) for each in config.accounts}
        chat = chat_service(config, pool.session, database, files)
        runs = AgentRuns(chat, workers, settings, self.metrics)
        self.services = services = Services(settings, self.accounts, chat, runs, files, workers)
        workers.handlers = {
            "message": MessageHandler(services),
            "reference": ReferenceHandler(services),
            "notice": NoticeHandler(services),
            "stop": StopHandler(services),
            "stop command": StopHandler(services),
            "click": ClickHandler(services),
            "answer": AnswerHandler(services),
            "close": ClosingHandler(services),
            **api.handlers(self),
        }
        self._background: list[asyncio.Task[None]] = []

    async def is_idle(self) -> bool:
        return await self.workers.is_idle()

    async def drain(self) -> None:
        """Let running replies finish. What arrives meanwhile is stored for the next start."""
        await self.workers.drain(self.settings.grace_seconds)

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._background.append(asyncio.create_task(work))

    async def _attend(self, account: Account) -> None:
        await account.connect()
        await asyncio.gather(*map(account.perform, account.adapter.duties()))

    async def start(self) -> None:
        # This process is the folder's only server, so any lease was left by a dead one.
        await self.database.run(leases.release_all)
        for account in self.accounts.values():
            self._in_background(self._attend(account))
        self._in_background(self.workers.sweep())
        self._in_background(keep_house(self))

    async def stop(self) -> None:
        await self.drain()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)


@asynccontextmanager
async def running(config: Config) -> AsyncIterator[Gateway]:
    folder = config.settings.data_dir
    async with AsyncExitStack() as stack:
        database = open_database(config.settings)
        stack.push_async_callback(database.close)
        stack.enter_context(sole_server(folder))
        pool = Pool()
        stack.push_async_callback(pool.close)
        gateway = Gateway(config, database, pool)
        await gateway.start()
        stack.push_async_callback(gateway.stop)
        yield gateway
