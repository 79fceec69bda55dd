"""What one process counts, for Prometheus. The store's are in `operations.store_metrics`."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_OUTCOMES = ("answered", "paused", "failed", "stopped", "interrupted")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.acknowledgement = Histogram(
            "threadline_acknowledgement_seconds",
            "From a webhook's arrival to its response.",
            ["account"],
            registry=registry,
            buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 3, 10),
        )
        self.first_text = Histogram(
            "threadline_first_text_seconds",
            "From a message's arrival to the first text of its answer in the chat.",
            ["account"],
            registry=registry,
            buckets=(0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300),
        )
        self.runs = Counter(
            "threadline_runs", "Agent runs by outcome.", ["account", "outcome"], registry=registry
        )
        self.throttled = Counter(
            "threadline_throttled", "Calls refused for their rate.", ["account"], registry=registry
        )
        self.doubtful_sends = Counter(
            "threadline_doubtful_sends",
            "Sends repeated although they may have arrived.",
            ["account"],
            registry=registry,
        )
        self.account_up = Gauge(
            "threadline_account_up",
            "1 while an account has no problem, else 0.",
            ["account"],
            registry=registry,
        )
        self.account_problem = Gauge(
            "threadline_account_problem",
            "1 for each thing that is failing on an account, with the reason.",
            ["account", "source", "reason"],
            registry=registry,
        )

    def add_account(self, account: str) -> None:
        """Start its series at zero, or `increase()` would miss the first of each event."""
        self.account_up.labels(account).set(1)
        for metric in (self.acknowledgement, self.first_text, self.throttled, self.doubtful_sends):
            metric.labels(account)
        for outcome in _OUTCOMES:
            self.runs.labels(account, outcome)
