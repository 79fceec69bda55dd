"""What the gateway counts, for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.acknowledgement = Histogram(
            "threadline_acknowledgement_seconds",
            "From a webhook's arrival to its response.",
            ["account"],
            registry=registry,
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
            "1 while an account works; else 0, with the reason.",
            ["account", "reason"],
            registry=registry,
        )
