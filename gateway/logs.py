"""The process's log, with no secrets and no message text in it."""

import copy
import json
import logging
import re
import traceback
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from pydantic import ValidationError

# These log URLs with tokens, or whole payloads, below the level of a warning.
_TALKATIVE = (
    *("httpx", "httpcore", "urllib3", "websockets", "python_multipart", "alembic"),
    *("telegram", "slack_sdk", "slack_bolt", "webexpythonsdk", "ngrok", "botocore", "mcp", "a2a"),
    *("openai", "google_adk", "ag_ui_adk", "ag_ui_langgraph"),
)
_OUR_PACKAGES = ("gateway.", "adapters.", "runtime.")
_SHORTEST_SECRET = 6
_REFERENCE = re.compile(r"\bTL-\d+")
_secrets: list[str] = []


def keep_out_of_logs(secrets: Iterable[str]) -> None:
    known = {*_secrets, *(secret for secret in secrets if len(secret) >= _SHORTEST_SECRET)}
    # The longest first, so that none is left half shown by another that it contains.
    _secrets[:] = sorted(known, key=len, reverse=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "[secret]")
    return text


def configure_logging(level: str = "info", format: str = "text") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter((_Json if format == "json" else _Text)(quotes_errors=level == "debug"))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)


def _safe_text(error: BaseException) -> str:
    """Our own errors and the system's quote no input. Any other may, so its text is left out."""
    if isinstance(error, OSError) or type(error).__module__.startswith(_OUR_PACKAGES):
        return str(error)
    if isinstance(error, ValidationError):
        kinds = dict.fromkeys(each["type"] for each in error.errors())
        return f"not a valid {error.title} ({', '.join(kinds)})"
    return ""


def _named(error: BaseException) -> str:
    return ": ".join(filter(None, (type(error).__name__, _safe_text(error))))


class _Unquoted:
    """Stands in for an error among a line's arguments."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __str__(self) -> str:
        return _safe_text(self._error) or type(self._error).__name__

    def __repr__(self) -> str:
        return _named(self._error)


def _trace(error: BaseException, shown: set[int]) -> Iterator[str]:
    shown.add(id(error))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for earlier in (cause, *members):
        if earlier and id(earlier) not in shown:
            yield from _trace(earlier, shown)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    yield f"{_named(error)}\n"


class _Text(logging.Formatter):
    def __init__(self, *, quotes_errors: bool) -> None:
        super().__init__()
        self._quotes_errors = quotes_errors

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {self._message(record)}"
        return "\n".join(filter(None, (line, self._traceback(record))))

    def _message(self, record: logging.LogRecord) -> str:
        if self._quotes_errors:
            return redact(record.getMessage())
        if isinstance(record.args, tuple):
            arguments, record = record.args, copy.copy(record)
            record.args = tuple(
                _Unquoted(each) if isinstance(each, BaseException) else each for each in arguments
            )
        message = record.getMessage()
        # The event loop goes on to print the task, with its arguments and its error.
        return redact(message.partition("\n")[0] if record.name == "asyncio" else message)

    def _traceback(self, record: logging.LogRecord) -> str:
        if not (error := record.exc_info and record.exc_info[1]):
            return ""
        lines = traceback.format_exception(error) if self._quotes_errors else _trace(error, set())
        return redact("".join(lines).rstrip())


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        message = self._message(record)
        reference = _REFERENCE.search(message)
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": message,
            "reference": reference and reference[0],
            "traceback": self._traceback(record),
        }
        return json.dumps({name: value for name, value in fields.items() if value})
