"""Ask a platform what lies behind an event that came as ids only."""

import asyncio
import logging
import time

from adapters.contract.errors import OutcomeUnknown, PlatformError, Wait
from adapters.contract.inbound import Reference
from gateway.backoff import backoff
from gateway.queue.job import Failed, Job
from gateway.turns.services import ChatHandler

log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 24 * 3600


class ReferenceHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        account = await self._services.account(job)
        reference = Reference.model_validate_json(job.row.body)
        waits, deadline = backoff(), time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                events = await account.adapter.resolve(reference)
            except PlatformError as error:
                account.health.call_failed(error)
                if not isinstance(error, Wait | OutcomeUnknown) or time.monotonic() > deadline:
                    raise Failed(f"could not be fetched: {error}") from None
                await asyncio.sleep((isinstance(error, Wait) and error.seconds) or next(waits))
            else:
                account.health.call_succeeded()
                return await account.submit(events)
