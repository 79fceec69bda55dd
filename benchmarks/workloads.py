"""The work that every gateway is given, and the targets that its figures are held to."""

from dataclasses import dataclass

from benchmarks.gateways import CHAT_SDK, PYTHON_PORT
from benchmarks.trial import Workload

WORKLOADS = {
    "slack-one": Workload("slack", 1, 200, 50, quotas=True, warm_up=1),
    "telegram-one": Workload("telegram", 1, 200, 50, quotas=True, warm_up=1),
    "slack-200": Workload("slack", 200, 400, 40, arriving=5),
    "slack-burst": Workload("slack", 200, 400, 40, arriving=2),
    "telegram-200": Workload("telegram", 200, 400, 40, arriving=5),
    "slack-quotas": Workload("slack", 40, 400, 40, arriving=5, quotas=True, patience=45, warm_up=0),
    "short": Workload("slack", 20, 400, 200, arriving=1),
    "long": Workload("slack", 20, 4000, 200, arriving=1),
}
CROWDS = (300, 500, 1000, 2000)


def crowd(platform, people):
    """All have asked before the first answer ends."""
    return Workload(platform, people, 800, 40, arriving=10, patience=180)


@dataclass(frozen=True)
class Target:
    workload: str
    figure: str
    title: str
    ratio: float
    """How many times lower than the best of `peers` the figure is to be."""
    peers: tuple[str, ...] = (CHAT_SDK, PYTHON_PORT)

    @property
    def unit(self):
        return "MB" if self.figure == "megabytes" else "ms"


LEVEL = 0.95
_ONE, _MANY = "one reader", "200 at once"
_TELEGRAM_TIME = f"Telegram, {_MANY}: processor time a reply"
TARGETS = (
    Target("slack-one", "first_word", f"Slack, {_ONE}: first word", 10),
    Target("slack-one", "mean_lag", f"Slack, {_ONE}: mean lag", 2),
    Target("telegram-one", "mean_lag", f"Telegram, {_ONE}: mean lag", LEVEL),
    Target("slack-200", "processor", f"Slack, {_MANY}: processor time a reply", 2),
    Target("slack-200", "mean_lag", f"Slack, {_MANY}: mean lag", 1),
    Target("slack-200", "acknowledgement_99", f"Slack, {_MANY}: acknowledgement, p99", 2),
    Target("slack-burst", "acknowledgement_99", "The same, when all ask within 2 s", 2),
    Target("slack-200", "megabytes", f"Slack, {_MANY}: peak memory", 2, (CHAT_SDK,)),
    Target("telegram-200", "processor", _TELEGRAM_TIME, 2, (CHAT_SDK,)),
    Target("telegram-200", "processor", _TELEGRAM_TIME, 1.4, (PYTHON_PORT,)),
    Target("telegram-200", "mean_lag", f"Telegram, {_MANY}: mean lag", LEVEL),
    Target("telegram-200", "megabytes", f"Telegram, {_MANY}: peak memory", 2, (CHAT_SDK,)),
)
