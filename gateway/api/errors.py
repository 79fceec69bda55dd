"""Why a request is not taken."""

import logging

from pydantic import ValidationError

from gateway.store.database import StoreUnavailable
from runtime.wire.submission import BadRequest

log = logging.getLogger(__name__)


class Refusal(Exception):
    """Its text is a sentence for the caller, and `status` is HTTP's word for it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


REFUSALS = (Refusal, BadRequest, ValidationError, StoreUnavailable)


def explain(error: Exception) -> tuple[int, str]:
    """The status and the sentence for one of `REFUSALS`."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return 422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
    if isinstance(error, StoreUnavailable):
        log.error("Could not serve an API request: %s", error)
        return 503, "The store or the queue is away. Try again, with the same request id."
    return error.status if isinstance(error, Refusal) else 400, str(error)
