"""One bot on one platform: its adapter, and the `Host` that the adapter is lent."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from adapters.contract.adapter import Adapter, Duty
from adapters.contract.errors import PlatformError, Throttled, Wait
from adapters.contract.inbound import Conversation, Event, Sender
from adapters.pool import Pool
from gateway.backoff import backoff
from gateway.config import AccountConfig
from gateway.health import Health
from gateway.metrics import Metrics
from gateway.reply.budget import WHOLE_ACCOUNT, Budgets
from gateway.store import conversations, memory
from gateway.store.database import Database, StoreUnavailable
from runtime.access import is_listed
from runtime.files import File, FileStore

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Commons:
    """What all accounts share."""

    database: Database
    files: FileStore
    pool: Pool
    metrics: Metrics
    node: str
    public_url: str | None
    accept: Callable[[Account, Sequence[Event]], Awaitable[None]]


class Account:
    def __init__(self, config: AccountConfig, commons: Commons) -> None:
        self.name = config.name
        self.platform = config.platform
        self.settings = config.settings
        self.router = config.router
        self.pool = commons.pool
        self.metrics = commons.metrics
        self.webhook_url = commons.public_url and webhook_url(commons.public_url, self.name)
        self.health = Health(self.name, commons.metrics)
        self.budgets = Budgets(self.name, self.settings.rate_scale, commons.database, commons.node)
        self.connected = asyncio.Event()
        self._commons = commons
        self._database = commons.database
        self.adapter: Adapter[Any] = resolve_name(self.platform.adapter)(self.settings, self)

    def lane(self, conversation_id: str) -> str:
        return f"{self.name} {conversation_id}"

    def admits(self, sender: Sender, conversation: Conversation) -> bool:
        if not (allow := self.settings.allow):
            return sender.insider
        return "*" in allow or is_listed(allow, sender.id, *sender.aliases, *conversation.aliases)

    def is_approver(self, sender: Sender) -> bool:
        approvers = self.settings.approvers
        return not sender.is_bot and is_listed(approvers, "*", sender.id, *sender.aliases)

    def may_answer(self, sender: Sender, requester: str) -> bool:
        return self.is_approver(sender) if self.settings.approvers else sender.id == requester

    async def describe(self, sender: Sender) -> Sender:
        """The sender with their name, if the platform gives it within a moment."""
        if sender.name:
            return sender
        try:
            async with asyncio.timeout(1):
                return await self.adapter.describe(sender)
        except PlatformError, TimeoutError:
            return sender

    async def heed(self, error: PlatformError, waits: Iterator[float]) -> None:
        """Stop a refused call's whole scope for the time it demands, or else for one of `waits`."""
        if isinstance(error, Throttled):
            self.metrics.throttled.labels(self.name).inc()
        if isinstance(error, Wait) and (error.seconds or isinstance(error, Throttled)):
            seconds = error.seconds or next(waits)
            log.warning("%s waits %.0f s: %s", self.name, seconds, error)
            await self.budgets.pause(error.scope or WHOLE_ACCOUNT, seconds)

    async def connect(self) -> None:
        await self._until_it_works("connecting", self.budgets.load_pauses)
        await self._until_it_works("connecting", self.adapter.connect)
        self.connected.set()
        log.info("%s is connected", self.name)

    async def perform(self, duty: Duty) -> None:
        while True:
            await asyncio.sleep(await self._until_it_works(duty.name, duty.run))

    async def _until_it_works[T](self, source: str, work: Callable[[], Awaitable[T]]) -> T:
        waits = backoff(30)
        while True:
            try:
                result = await work()
            except Exception as error:
                if not isinstance(error, PlatformError | StoreUnavailable):
                    log.exception("%s: %s went wrong", self.name, source)
                self.health.failed(source, error)
                await asyncio.sleep((isinstance(error, Wait) and error.seconds) or next(waits))
            else:
                self.health.succeeded(source)
                return result

    async def arrived(self, tag: str) -> str | None:
        """The id of the message that a receipt has reported for this tag."""
        message_id: str | None = await self.recall(receipt_key(tag))
        return message_id

    # The rest is the adapter's `Host`.

    async def submit(self, events: Sequence[Event]) -> None:
        if events:
            await self._commons.accept(self, events)

    async def recall(self, key: str) -> Any:
        return await self._database.run(lambda sql: memory.recall(sql, self.name, key))

    async def remember(self, key: str, value: Any, seconds: float | None = None) -> None:
        await self._database.run(lambda sql: memory.remember(sql, self.name, key, value, seconds))

    async def knows(self, conversation_id: str) -> bool:
        lane = self.lane(conversation_id)
        return await self._database.run(lambda sql: conversations.get(sql, lane)) is not None

    async def file(self, file_id: str) -> File | None:
        return await self._commons.files.get(file_id)


def webhook_url(public_url: str, account: str) -> str:
    return f"{public_url.rstrip('/')}/webhooks/{account}"


def receipt_key(tag: str) -> str:
    return f"gateway receipt {tag}"
