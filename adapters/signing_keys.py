"""The public keys with which a platform signs its webhooks' tokens."""

import asyncio
import math
import time
from functools import cached_property
from typing import Any

import httpx
import jwt

from adapters.contract.errors import PlatformError, Wait, WebhookRefused
from adapters.pool import Pool
from adapters.rest import json_object, request

_MAX_AGE = 24 * 3600
# Anyone can name an unknown key, so that may cause a fetch only this often.
_REFETCH_GAP = 10
# A webhook is waiting, and it has only a few seconds.
_TIMEOUT = 4


class SigningKey:
    """Parsed on first use, because a key set can hold hundreds."""

    def __init__(self, jwk: dict[str, Any]) -> None:
        self._jwk = jwk
        self.endorsements: list[str] = jwk.get("endorsements") or []

    @cached_property
    def public_key(self) -> jwt.PyJWK:
        return jwt.PyJWK(self._jwk, "RS256")


class SigningKeys:
    """`url` is a key set (JWKS), or OpenID metadata that names one."""

    def __init__(self, pool: Pool, url: str) -> None:
        self._pool = pool
        self._url = url
        self._keys: dict[str, SigningKey] = {}
        self._lock = asyncio.Lock()
        self._stale_at = self._next_refetch = -math.inf
        self._failure = ""

    async def get(self, kid: object) -> SigningKey:
        """Raises `WebhookRefused`: 401 for an unknown key, 503 if the keys cannot be fetched."""
        if not isinstance(kid, str):
            raise WebhookRefused(401, "the token names no signing key")
        # A known key waits for no fetch that is already under way.
        if kid not in self._keys or (self._is_stale() and not self._lock.locked()):
            async with self._lock:
                await self._refetch(kid)
        if key := self._keys.get(kid):
            return key
        if self._failure:
            raise WebhookRefused(503, self._failure)
        raise WebhookRefused(401, "the token is signed with an unknown key")

    async def refresh(self) -> None:
        """Fetch the keys now, or raise `Wait` and keep the old ones."""
        try:
            document = await self._fetch(self._url)
            if "keys" not in document:
                document = await self._fetch(self._key_set_url(document))
            keys = {jwk["kid"]: SigningKey(jwk) for jwk in document["keys"] if "kid" in jwk}
        except PlatformError as error:
            raise Wait(f"the signing keys cannot be fetched: {error}") from None
        except KeyError, TypeError, AttributeError, httpx.InvalidURL:
            raise Wait("the address of the signing keys does not lead to a key set") from None
        self._keys, self._stale_at, self._failure = keys, time.monotonic() + _MAX_AGE, ""

    def _is_stale(self) -> bool:
        return time.monotonic() >= self._stale_at

    async def _refetch(self, kid: str) -> None:
        if (kid in self._keys and not self._is_stale()) or time.monotonic() < self._next_refetch:
            return
        try:
            await self.refresh()
        except Wait as error:
            self._failure = str(error)
        if self._failure or kid not in self._keys:
            self._next_refetch = time.monotonic() + _REFETCH_GAP

    def _key_set_url(self, metadata: dict[str, Any]) -> str:
        named, own = httpx.URL(metadata["jwks_uri"]), httpx.URL(self._url)
        if named.scheme != "https" and (named.scheme, named.host) != (own.scheme, own.host):
            raise Wait("their address is not HTTPS")
        return str(named)

    async def _fetch(self, url: str) -> dict[str, Any]:
        response = await request(self._pool, "GET", url, timeout=_TIMEOUT)
        if not response.is_success:
            raise Wait(f"HTTP {response.status_code}")
        return json_object(response)
