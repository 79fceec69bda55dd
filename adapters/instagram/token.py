"""Keep an Instagram Login token alive. It lasts 60 days, and each renewal gives a new one."""

import base64
import hashlib
import logging
import time
from contextlib import suppress
from typing import Any

import aiohttp
from cryptography.fernet import Fernet, InvalidToken

from adapters.contract.adapter import Host
from adapters.contract.errors import Unauthorized
from adapters.instagram.settings import InstagramSettings
from adapters.meta.graph import Graph, explain
from adapters.network import connection_failure, is_transient, status_failure
from adapters.payload import Json, number_at, text_at

log = logging.getLogger(__name__)

_KEY = "renewed token"
_RENEW_SECONDS = 7 * 86_400
_RETRY_SECONDS = 12 * 3600


class RenewingGraph(Graph):
    """The newest token is stored, encrypted with the configured one: the store alone gives away
    nothing, and a new setting replaces what was renewed from the old."""

    def __init__(self, settings: InstagramSettings, host: Host) -> None:
        super().__init__(settings, host.pool)
        self._host = host
        self._url = f"{settings.api_url.rstrip('/')}/refresh_access_token"
        digest = hashlib.sha256(self._token.encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(digest))

    async def renew(self) -> float:
        """A `Duty`."""
        if (due_in := await self._load() + _RENEW_SECONDS - time.time()) > 0:
            return due_in
        reply = await self._ask()
        if token := text_at(reply, "access_token"):
            await self._host.remember(_KEY, self._cipher.encrypt(token.encode()).decode())
            self._token = token
            return _RENEW_SECONDS
        log.warning(
            "Instagram did not renew its token (%s). That is usual in a token's first day. "
            "If it goes on, replace INSTAGRAM_ACCESS_TOKEN before its 60 days are over",
            explain(number_at(reply, "error", "code")),
        )
        return _RETRY_SECONDS

    async def _call(self, method: str, path: str, scope: str | None, **options: Any) -> Json:
        used = self._token
        try:
            return await super()._call(method, path, scope, **options)
        except Unauthorized:
            # Another node, or an earlier life of this one, may have renewed it.
            await self._load()
            if self._token == used:
                raise
        return await super()._call(method, path, scope, **options)

    async def _load(self) -> float:
        """Take up the stored token, and return when it was renewed: 0 for never."""
        if sealed := await self._host.recall(_KEY):
            with suppress(InvalidToken):
                self._token = self._cipher.decrypt(sealed).decode()
                return self._cipher.extract_timestamp(sealed)
        return 0

    async def _ask(self) -> object:
        query = {"grant_type": "ig_refresh_token", "access_token": self._token}
        try:
            # Not through httpx, which logs each address; this one holds the token.
            async with self._pool.session.get(
                self._url, params=query, allow_redirects=False
            ) as response:
                if is_transient(response.status):
                    raise status_failure(response.status, response.headers)
                return await response.json(content_type=None)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise connection_failure(error) from None
        except ValueError:
            return None
