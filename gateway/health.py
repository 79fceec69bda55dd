"""Whether an account works, and if not, why."""

import logging
from contextlib import suppress

from adapters.contract.errors import (
    Conflict,
    OutcomeUnknown,
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    Unauthorized,
    Wait,
)
from gateway.metrics import Metrics
from gateway.store.database import StoreUnavailable

log = logging.getLogger(__name__)
_CALLS = "calls"
# The only values of the `reason` label, the most specific first. The log has the details.
_REASONS: dict[type[Exception], str] = {
    Unauthorized: "credentials refused",
    Conflict: "conflict",
    Throttled: "throttled",
    ServerFault: "server error",
    OutcomeUnknown: "no response",
    Wait: "unavailable",
    Permanent: "refused",
    StoreUnavailable: "store unavailable",
    Exception: "internal error",
}


class Health:
    def __init__(self, account: str, metrics: Metrics) -> None:
        self.problems: dict[str, str] = {}
        """By what has them: connecting, calls, fetching, or a duty."""
        self._account = account
        self._metrics = metrics
        self._reasons: dict[str, str] = {}
        metrics.add_account(account)

    def failed(self, source: str, error: Exception) -> None:
        kind = "the credentials are refused: " if isinstance(error, Unauthorized) else ""
        reason = _reason_for(error)
        if self._reasons.get(source) != reason:
            log.error("%s is failing (%s): %s%s", self._account, source, kind, error)
            self._withdraw(source)
            self._reasons[source] = reason
            self._metrics.account_problem.labels(self._account, source, reason).set(1)
            self._metrics.account_up.labels(self._account).set(0)
        self.problems[source] = f"{kind}{error}"

    def succeeded(self, source: str) -> None:
        if self.problems.pop(source, None) is not None:
            log.info("%s works again (%s)", self._account, source)
            self._withdraw(source)
            self._metrics.account_up.labels(self._account).set(not self.problems)

    def call_failed(self, error: PlatformError) -> None:
        """A refusal of one message or one chat says nothing about the account."""
        is_local = isinstance(error, Throttled) or (isinstance(error, Wait) and error.seconds == 0)
        if isinstance(error, Wait | OutcomeUnknown) and not is_local:
            self.failed(_CALLS, error)

    def call_succeeded(self) -> None:
        self.succeeded(_CALLS)

    def _withdraw(self, source: str) -> None:
        with suppress(KeyError):
            self._metrics.account_problem.remove(self._account, source, self._reasons.pop(source))


def _reason_for(error: Exception) -> str:
    return next(reason for kind, reason in _REASONS.items() if isinstance(error, kind))
