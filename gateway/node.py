"""One running gateway: its store, accounts and workers, started and stopped together."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from adapters.contract.adapter import Duty
from adapters.pool import Pool
from gateway import api
from gateway.accounts import Account, Commons
from gateway.agents import chat_service
from gateway.approvals.handlers import AnswerHandler, ClickHandler, ClosingHandler
from gateway.config import Config
from gateway.metrics import Metrics
from gateway.operations.upkeep import keep_house
from gateway.queue.job import Handler
from gateway.queue.lease import Leases
from gateway.queue.topology import check_topology, uses_sqs
from gateway.queue.workers import Workers
from gateway.store import rates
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
UPKEEP_LANE = "upkeep"


class Gateway:
    def __init__(self, config: Config, database: Database, pool: Pool) -> None:
        self.config = config
        self.settings = settings = config.settings
        self.database = database
        self.metrics = Metrics()
        node = secrets.token_hex(8)
        self.workers = workers = self._make_workers(node)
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
            **self._aws_handlers(),
        }
        self._background: list[asyncio.Task[None]] = []
        self._duties: list[asyncio.Task[None]] = []

    def broker_problem(self) -> str | None:
        return self.workers.broker_problem()

    async def is_idle(self) -> bool:
        return await self.workers.is_idle()

    async def start(self, *, on_demand: bool = False) -> None:
        """`on_demand` is for a process that is frozen between calls, and so looks for no work."""
        await self.workers.start()
        for account in self.accounts.values():
            self._in_background(account.connect())
        if on_demand:
            return
        self._in_background(self.workers.run())
        if self.settings.role != "worker":
            self._duties = [self._in_background(self._attend(a)) for a in self.accounts.values()]
        if self.settings.role != "ingress":
            self._in_background(self.workers.leases.in_turn(UPKEEP_LANE, partial(keep_house, self)))

    async def drain(self) -> None:
        """Let running replies finish. What arrives meanwhile is stored for whoever comes next."""
        if self.database.shared:
            for task in self._duties:
                task.cancel()
        await self.workers.drain(self.settings.grace_seconds)

    async def stop(self) -> None:
        await self.drain()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self.workers.close()

    def _make_workers(self, node: str) -> Workers:
        if not self.database.shared:
            return Workers(self.database, Leases(self.database, node), self.settings.max_runs)
        from gateway.queue.shared_workers import SharedWorkers

        return SharedWorkers(self.database, node, self.settings, self._adopt_pauses)

    def _aws_handlers(self) -> dict[str, Handler]:
        """Any worker on the queue may be handed a request that came in through Lambda."""
        if not uses_sqs(self.settings):
            return {}
        from gateway.aws.sockets import KIND, Pusher

        return {KIND: Pusher(self)}

    def _adopt_pauses(self, pauses: Sequence[rates.Pause]) -> None:
        for account in self.accounts.values():
            account.budgets.adopt(pauses)

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._background.append(task := asyncio.create_task(work))
        task.add_done_callback(_report_failure)
        return task

    async def _attend(self, account: Account) -> None:
        await account.connected.wait()
        async with asyncio.TaskGroup() as tasks:
            for duty in account.adapter.duties():
                perform = partial(_perform, account, duty)
                tasks.create_task(self.workers.leases.in_turn(duty_lane(account, duty), perform))


def duty_lane(account: Account, duty: Duty) -> str:
    return f"duty {account.name} {duty.name}"


async def _perform(account: Account, duty: Duty) -> None:
    try:
        await account.perform(duty)
    finally:
        # Its troubles go with it to the next node.
        account.health.succeeded(duty.name)


def _report_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work has ended unexpectedly", exc_info=error)


@asynccontextmanager
async def running(config: Config, *, on_demand: bool = False) -> AsyncIterator[Gateway]:
    settings = config.settings
    check_topology(settings)
    async with AsyncExitStack() as stack:
        database = open_database(settings)
        stack.push_async_callback(database.close)
        if not database.shared:
            stack.enter_context(sole_server(settings.data_dir))
        pool = Pool()
        stack.push_async_callback(pool.close)
        gateway = Gateway(config, database, pool)
        await gateway.start(on_demand=on_demand)
        stack.push_async_callback(gateway.stop)
        yield gateway
