"""The process's log, with no secrets and no message text in it."""

import logging
from collections.abc import Iterable

# These log URLs with tokens, or whole payloads, below the level of a warning.
_TALKATIVE = ("httpx", "httpcore", "telegram", "slack_sdk", "slack_bolt", "urllib3", "alembic")
_SHORTEST_SECRET = 6
_secrets: set[str] = set()


def keep_out_of_logs(secrets: Iterable[str]) -> None:
    _secrets.update(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[secret]")
    return text


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure_logging(level: str = "info", format: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
