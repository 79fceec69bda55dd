"""OAuth access tokens: fetched once, shared, and renewed before they expire."""

import asyncio
import re
import time
from collections.abc import Mapping
from typing import Any

import httpx

from adapters import rest
from adapters.contract.errors import OutcomeUnknown, Unauthorized, Wait
from adapters.network import is_transient, retry_after
from adapters.pool import Pool

_RENEW_EARLY = 300


class AccessTokens:
    """`form` is the whole grant, which is posted to `url`."""

    def __init__(self, pool: Pool, url: str, form: Mapping[str, str]) -> None:
        self._pool = pool
        self._url = url
        self._form = form
        self._lock = asyncio.Lock()
        self._token = ""
        self._renew_at = 0.0
        self.scopes: list[str] = []
        """Those granted with the last token, where the issuer says."""

    async def get(self, refused: str = "") -> str:
        """A token other than the `refused` one. Raises `Wait` or `Unauthorized`."""
        async with self._lock:
            if self._token == refused or time.monotonic() >= self._renew_at:
                self._token = ""
            if not self._token:
                await self._fetch()
            return self._token

    async def request(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> httpx.Response:
        """As `rest.request`, with the token. A 401 gets one new token, then `Unauthorized`."""
        token = ""
        for _ in range(2):
            token = await self.get(refused=token)
            authorized = {**(headers or {}), "Authorization": f"Bearer {token}"}
            response = await rest.request(self._pool, method, url, headers=authorized, **options)
            if response.status_code != 401:
                return response
        raise Unauthorized("HTTP 401, even with a new access token")

    async def _fetch(self) -> None:
        try:
            response = await rest.request(self._pool, "POST", self._url, data=self._form)
            body = rest.json_object(response)
        except OutcomeUnknown as error:
            # The call that wanted the token was never made, so nothing is in doubt.
            raise Wait(f"no access token: {error}") from None
        status, token = response.status_code, body.get("access_token")
        if is_transient(status):
            raise Wait(f"no access token: HTTP {status}", retry_after(response.headers))
        if not isinstance(token, str) or not token:
            raise Unauthorized(f"no access token: HTTP {status} {_error_codes(body)}".strip())
        lifetime = str(body.get("expires_in"))
        seconds = int(lifetime) if lifetime.isdecimal() else 3600
        self._token = token
        self._renew_at = time.monotonic() + max(seconds - _RENEW_EARLY, seconds / 2)
        self.scopes = str(body.get("scope", "")).split()


def _error_codes(body: Mapping[str, Any]) -> str:
    """Codes alone, since a description can quote what was sent."""
    codes = (str(body.get("error", "")), str(body.get("error_description", "")).partition(":")[0])
    return " ".join(code for code in codes if re.fullmatch(r"[a-z_]{1,40}|[A-Z]+\d+", code))
