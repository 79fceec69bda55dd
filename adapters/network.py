"""The failures that every HTTP API shares, as error kinds."""

import math
from collections.abc import Mapping

import aiohttp

from adapters.contract.errors import (
    OutcomeUnknown,
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    Unauthorized,
    Wait,
)

_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


def connection_failure(error: BaseException) -> PlatformError:
    """Tell a request that never left from one that got no response.

    Only the error's type is quoted, because its text can hold a URL with a token.
    """
    if isinstance(error, _NEVER_SENT):
        return Wait(f"could not connect ({type(error).__name__})")
    return OutcomeUnknown(f"no response ({type(error).__name__})")


def retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        seconds = float(headers.get("Retry-After", ""))
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None


def is_transient(status: int) -> bool:
    return status == 429 or status >= 500


def status_failure(
    status: int, headers: Mapping[str, str], reason: str = "", scope: str | None = None
) -> PlatformError:
    """The usual meaning of an error status, for replies that an adapter has no rule for."""
    reason = f"HTTP {status} {reason}".strip()
    if status == 429:
        return Throttled(reason, retry_after(headers), scope)
    if status == 401:
        return Unauthorized(reason)
    if status == 503:
        return Wait(reason, retry_after(headers), scope)
    return ServerFault(reason) if status >= 500 else Permanent(reason)
