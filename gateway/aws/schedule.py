"""What a node does in the background, done in one round by a scheduled function."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING

from adapters.contract.adapter import Duty
from adapters.contract.errors import PlatformError
from gateway.accounts import Account
from gateway.node import UPKEEP_LANE, Gateway, duty_lane
from gateway.operations.upkeep import UPKEEP_SECONDS, tidy
from gateway.store import jobs, memory

if TYPE_CHECKING:
    from gateway.queue.shared_workers import SharedWorkers

# A schedule is not punctual, and what is due in a minute must not miss that minute's call.
_EARLY_SECONDS = 10
_AT_ONCE = 10


async def do_what_is_due(gateway: Gateway, workers: SharedWorkers) -> None:
    async def when_due(lane: str, work: Callable[[], Awaitable[float]]) -> None:
        database, key = gateway.database, f"gateway not due {lane}"

        async def once() -> None:
            if not await database.run(lambda sql: memory.recall(sql, "", key)):
                seconds = await work() - _EARLY_SECONDS
                await database.run(lambda sql: memory.remember(sql, "", key, True, seconds))

        await workers.leases.if_free(lane, once)

    async def attend(account: Account) -> None:
        await account.connected.wait()
        for duty in account.adapter.duties():
            await when_due(duty_lane(account, duty), partial(_perform, account, duty))

    async def keep_house() -> float:
        await tidy(gateway)
        return UPKEEP_SECONDS

    lanes = await gateway.database.run(jobs.unattended_lanes)
    for some in batched(lanes, _AT_ONCE, strict=False):
        await workers.announce(some)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(when_due(UPKEEP_LANE, keep_house))
        for account in gateway.accounts.values():
            tasks.create_task(attend(account))


async def _perform(account: Account, duty: Duty) -> float:
    try:
        seconds = await duty.run()
    except PlatformError as error:
        account.health.failed(duty.name, error)
        return 0
    account.health.succeeded(duty.name)
    return seconds
