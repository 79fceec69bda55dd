"""Ask a platform what lies behind an event that came as ids only."""

import asyncio
import time

from adapters.contract.errors import OutcomeUnknown, PlatformError, Wait
from adapters.contract.inbound import Reference
from gateway.accounts import Account
from gateway.backoff import MAX_FAULTS, PATIENCE_SECONDS, backoff
from gateway.queue.job import Failed, Job
from gateway.turns.services import ChatHandler

_SOURCE = "fetching"


class ReferenceHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        account = await self._services.account(job)
        reference = Reference.model_validate_json(job.row.body)
        waits, deadline, faults = backoff(), time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            while paused := account.budgets.spare_in(()):
                await asyncio.sleep(paused)
            try:
                events = await account.adapter.resolve(reference)
            except (Wait, OutcomeUnknown) as error:
                demanded = error.seconds if isinstance(error, Wait) else None
                if demanded is None:
                    account.health.failed(_SOURCE, error)
                await account.heed(error, waits)
                faults += isinstance(error, OutcomeUnknown) and await _is_up(account)
                if faults >= MAX_FAULTS or time.monotonic() > deadline:
                    account.health.succeeded(_SOURCE)
                    raise Failed(f"could not be fetched: {error}") from None
                await asyncio.sleep(demanded or next(waits))
            except PlatformError as error:
                raise Failed(f"could not be fetched: {error}") from None
            else:
                account.health.succeeded(_SOURCE)
                return await account.submit(events)


async def _is_up(account: Account) -> bool:
    try:
        await account.adapter.connect()
    except PlatformError:
        return False
    return True
