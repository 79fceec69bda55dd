"""Calls to the Graph API, and what its errors mean."""

import re
from typing import Any

import httpx

from adapters.contract.errors import (
    FileRefused,
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    TooLong,
    Unauthorized,
    Wait,
)
from adapters.meta.settings import MetaSettings
from adapters.network import status_failure
from adapters.payload import Json, number_at, text_at
from adapters.pool import Pool
from adapters.rest import json_object, request

PAIR_SECONDS = 6
"""WhatsApp allows one message in this time to the same person, once the burst is spent."""

_PAIR_LIMIT = 131056
_ACCOUNT_LIMITS = {4, 17, 32, 613, 80006, 80007, 130429}
_WINDOW_CLOSED = {131047, 2018278, 2534022}
_TRANSIENT = {2, 1200, 131000, 131016, 131057}
_ACCOUNT_REFUSED = {
    102: "the access token is refused",
    190: "the access token is refused",
    368: "the account is blocked for a policy violation",
    131031: "the account is locked",
    131042: "the account's payment method has a problem",
    131048: "the account is limited for spam",
}
_UNDELIVERABLE = {
    551: "the person is unavailable",
    131026: "the person cannot receive the message",
    131030: "the person is not among the test number's recipients",
    131047: "the 24-hour window has closed",
    131053: "the file was not accepted",
    131062: "the user id was not accepted",
}
# Length has no code of its own: it is one of many "invalid parameter" errors.
_TOO_LONG = re.compile(r"too long|length of|at most \d+ char|exceeds? .{0,40}(length|char)", re.I)


class WindowClosed(Permanent):
    """The person last wrote more than 24 hours ago."""


def explain(code: int | None) -> str:
    """Meta's own wording is left out, because it can quote a token or a message."""
    meaning = (_ACCOUNT_REFUSED | _UNDELIVERABLE).get(code or 0)
    return f"error {code}: {meaning}" if meaning else f"error {code or 'without a code'}"


class Graph:
    def __init__(self, settings: MetaSettings, pool: Pool, token: str | None = None) -> None:
        self._pool = pool
        self._base = f"{settings.api_url.rstrip('/')}/{settings.api_version}"
        self._token = token or settings.access_token.get_secret_value()

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"}

    async def get(self, path: str, *fields: str) -> Json:
        query = {"fields": ",".join(fields)} if fields else None
        return await self._call("GET", path, None, params=query)

    async def post(self, path: str, *, scope: str | None = None, **options: Any) -> Json:
        """`scope` is the rate scope of the one person whom the call is for."""
        return await self._call("POST", path, scope, **options)

    async def _call(self, method: str, path: str, scope: str | None, **options: Any) -> Json:
        url = f"{self._base}/{path}"
        response = await request(self._pool, method, url, headers=self.authorization, **options)
        body = json_object(response)
        if response.is_success and "error" not in body:
            return body
        raise _failure(response, body.get("error"), scope)


def _failure(response: httpx.Response, error: object, scope: str | None) -> PlatformError:
    """The code decides, not the status: throttling and a bad token both come as HTTP 400."""
    code, subcode = number_at(error, "code"), number_at(error, "error_subcode")
    if code is None:
        return status_failure(response.status_code, response.headers)
    reason = explain(code) + (f" (subcode {subcode})" if subcode else "")
    if code == _PAIR_LIMIT:
        return Throttled(reason, PAIR_SECONDS, scope)
    if code in _ACCOUNT_LIMITS:
        return Throttled(reason)
    if code in _WINDOW_CLOSED or subcode in _WINDOW_CLOSED:
        return WindowClosed(reason)
    if code in _ACCOUNT_REFUSED:
        return Unauthorized(reason)
    # With a subcode these concern one person, who must not hold up the whole account.
    if (code == 10 or 200 <= code < 300) and not subcode:
        return Unauthorized(f"{reason}: the access token lacks a permission")
    if code in _TRANSIENT:
        return ServerFault(reason) if response.is_server_error else Wait(reason)
    if code == 131053:
        return FileRefused(f"WhatsApp did not accept it (error {code})")
    wording = f"{text_at(error, 'message')} {text_at(error, 'error_data', 'details')}"
    if code in (100, 131009) and _TOO_LONG.search(wording):
        return TooLong(reason)
    return status_failure(response.status_code, response.headers, reason)
