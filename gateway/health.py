"""Whether an account works, and if not, why."""

import logging

from adapters.contract.errors import OutcomeUnknown, PlatformError, Throttled, Unauthorized, Wait
from gateway.metrics import Metrics

log = logging.getLogger(__name__)
_CALLS = "calls"


class Health:
    def __init__(self, account: str, metrics: Metrics) -> None:
        self.problems: dict[str, str] = {}
        """By what has them: connecting, calls, or a duty."""
        self._account = account
        self._gauge = metrics.account_up
        self._reason = ""
        self._gauge.labels(account, "").set(1)

    def failed(self, source: str, error: Exception) -> None:
        kind = "the credentials are refused: " if isinstance(error, Unauthorized) else ""
        if source not in self.problems:
            log.error("%s is failing (%s): %s%s", self._account, source, kind, error)
        self.problems[source] = f"{kind}{error}"
        self._publish()

    def succeeded(self, source: str) -> None:
        if self.problems.pop(source, None) is not None:
            log.info("%s works again (%s)", self._account, source)
            self._publish()

    def call_failed(self, error: PlatformError) -> None:
        """A refusal of one message or one chat says nothing about the account."""
        is_local = isinstance(error, Throttled) or (isinstance(error, Wait) and error.seconds == 0)
        if isinstance(error, Wait | OutcomeUnknown) and not is_local:
            self.failed(_CALLS, error)

    def call_succeeded(self) -> None:
        self.succeeded(_CALLS)

    def _publish(self) -> None:
        self._gauge.remove(self._account, self._reason)
        self._reason = "; ".join(f"{source}: {text}" for source, text in self.problems.items())
        self._gauge.labels(self._account, self._reason).set(not self.problems)
