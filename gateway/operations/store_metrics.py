"""The metrics that are read from the store at each scrape. All nodes report the same."""

import time
from collections.abc import Iterable

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gateway.store.database import Transaction

_STATES = ("waiting", "running", "held", "failed")


class StoreMetrics(Collector):
    def __init__(self, sql: Transaction, accounts: Iterable[str], prompt_seconds: float) -> None:
        now = time.time()
        self._ages = dict.fromkeys(accounts, 0.0)
        self._jobs = {(account, state): 0 for account in self._ages for state in _STATES}
        rows = sql(
            """SELECT account, state, count(*),
                      min(CASE WHEN due_at > received_at THEN due_at ELSE received_at END)
               FROM jobs
               WHERE state IN ('urgent', 'waiting', 'running', 'held', 'failed') AND due_at <= :now
               GROUP BY account, state""",
            now=now,
        )
        for account, stored_state, count, oldest in rows:
            state = "waiting" if stored_state == "urgent" else stored_state
            self._jobs[account, state] = self._jobs.get((account, state), 0) + count
            if state == "waiting":
                self._ages[account] = max(self._ages.get(account, 0), now - oldest)
        # An API caller's prompt lapses without anything being written.
        self._pending = sql(
            "SELECT count(*) FROM prompts WHERE status = 'pending' AND created_at > :since",
            since=now - prompt_seconds,
        ).scalar()
        pauses = sql(
            "SELECT account, expires_at FROM pauses WHERE scope = '' AND expires_at > :now", now=now
        )
        self._pauses = dict.fromkeys(self._ages, 0.0) | {name: end - now for name, end in pauses}

    def collect(self) -> Iterable[Metric]:
        jobs = GaugeMetricFamily(
            "threadline_jobs", "Unfinished jobs and dead letters.", labels=["account", "state"]
        )
        for labels, count in self._jobs.items():
            jobs.add_metric(labels, count)
        yield jobs
        yield _by_account(
            "threadline_queue_age_seconds",
            "How long the oldest waiting job has waited.",
            self._ages,
        )
        yield _by_account(
            "threadline_account_paused_seconds",
            "What is left of a wait that the platform has demanded of the whole account.",
            self._pauses,
        )
        yield GaugeMetricFamily(
            "threadline_pending_approvals", "Prompts that wait for an answer.", self._pending
        )


def _by_account(name: str, meaning: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=["account"])
    for account, value in values.items():
        family.add_metric([account], value)
    return family
