"""Calls to the Gmail API, and what its errors mean."""

import asyncio
import io
import re
import time
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from adapters.contract.errors import (
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    TooLong,
    Unauthorized,
    Wait,
)
from adapters.gmail.resources import Profile, Resource
from adapters.gmail.settings import GmailSettings
from adapters.network import retry_after, status_failure
from adapters.oauth import AccessTokens
from adapters.pool import Pool
from adapters.rest import json_object
from runtime.files import from_base64

SENDING = "send"
"""The scope of the sending limits, which leave reading alone."""

_MAILBOX = "gmail/v1/users/me"
_LARGE_RESPONSE = 256 * 1024
_SLICE = 2**18
_THROTTLING = {"rateLimitExceeded", "userRateLimitExceeded"}
_FOR_THE_OPERATOR = {
    "accessNotConfigured": "enable the Gmail API in the OAuth client's Cloud project",
    "dailyLimitExceeded": "the Cloud project's daily quota is used up",
    "domainPolicy": "the Workspace administrator must allow this app",
    "insufficientPermissions": "run `threadline init` and grant every permission",
}
_RETRY_AT = re.compile(r"Retry after (\d{4}-\d\d-\d\dT[\d:.]+Z)")


class NotFound(Permanent):
    """The mail is deleted, or the history cursor has expired."""


class _Pieces:
    """A body that is never joined, and that can be sent again with a new access token."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces = pieces

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self._pieces:
            yield piece


class Api:
    def __init__(self, settings: GmailSettings, pool: Pool) -> None:
        self._origin = settings.api_url.rstrip("/")
        grant = {
            "grant_type": "refresh_token",
            "client_id": settings.client_id,
            "client_secret": settings.client_secret.get_secret_value(),
            "refresh_token": settings.refresh_token.get_secret_value(),
        }
        self.tokens = AccessTokens(pool, settings.token_url, grant)

    async def profile(self) -> Profile:
        return await self.get(Profile, "profile")

    async def watch(self, topic: str) -> None:
        """Have the inbox's changes announced for seven days.

        The history id in the response is left alone: as a cursor, it would skip mail.
        """
        body = {"topicName": topic, "labelIds": ["INBOX"], "labelFilterBehavior": "include"}
        await self.post(Resource, "watch", body)

    async def get[ResourceT: BaseModel](
        self, kind: type[ResourceT], path: str, **query: str | int | None
    ) -> ResourceT:
        given = {name: value for name, value in query.items() if value is not None}
        return await self._call(kind, "GET", f"{_MAILBOX}/{path}", params=given)

    async def post[ResourceT: BaseModel](
        self, kind: type[ResourceT], path: str, body: dict[str, Any]
    ) -> ResourceT:
        return await self._call(kind, "POST", f"{_MAILBOX}/{path}", json=body)

    async def upload[ResourceT: BaseModel](
        self, kind: type[ResourceT], path: str, content_type: str, pieces: Sequence[bytes]
    ) -> ResourceT:
        return await self._call(
            kind,
            "POST",
            f"upload/{_MAILBOX}/{path}",
            params={"uploadType": "multipart"},
            headers={"Content-Type": content_type, "Content-Length": str(sum(map(len, pieces)))},
            content=_Pieces(pieces),
        )

    async def _call[ResourceT: BaseModel](
        self, kind: type[ResourceT], method: str, path: str, **options: Any
    ) -> ResourceT:
        response = await self.tokens.request(method, f"{self._origin}/{path}", **options)
        if not response.is_success:
            raise _failure(response, sending=path.endswith("/send"))
        try:
            if len(response.content) > _LARGE_RESPONSE:
                return await asyncio.to_thread(kind.model_validate_json, response.content)
            return kind.model_validate_json(response.content)
        except ValidationError as error:
            if "recursion" in error.errors(include_input=False)[0]["msg"].lower():
                raise Permanent("the mail's parts are nested too deeply") from None
            raise ServerFault(f"the response is not a {kind.__name__}") from None


def decode(data: str) -> bytes:
    """Base64 in either alphabet, padded or not."""
    decoded = io.BytesIO()
    for at in range(0, len(data), _SLICE):  # A large file is never copied whole.
        decoded.write(from_base64(data[at : at + _SLICE].replace("-", "+").replace("_", "/")))
    return decoded.getvalue()


def _failure(response: httpx.Response, sending: bool) -> PlatformError:
    status, error = response.status_code, json_object(response).get("error")
    match error:
        case {"errors": [{"reason": str(reason)}, *_]} if reason.isalpha():
            pass
        case _:
            reason = ""
    # Google's own message can quote an address or a header, so only the reason is kept.
    summary = f"HTTP {status} {reason}".strip()
    if status == 429 or reason in _THROTTLING:
        seconds = retry_after(response.headers) or _demanded_wait(str(error))
        return Throttled(summary, seconds, SENDING if sending and status == 429 else None)
    if reason in _FOR_THE_OPERATOR:
        return Unauthorized(f"{summary}: {_FOR_THE_OPERATOR[reason]}")
    if status == 413:
        return TooLong(summary)
    if status == 404:
        return NotFound(summary)
    if sending:
        # Even a 503 does not prove that the mail stayed behind.
        return ServerFault(summary) if status >= 500 else Permanent(summary)
    if status == 403 or reason == "failedPrecondition":
        # The fault is the account's, and the mail can be read once that is mended.
        return Wait(summary)
    return status_failure(status, response.headers, reason)


def _demanded_wait(message: str) -> float | None:
    stated = _RETRY_AT.search(message)
    try:
        seconds = datetime.fromisoformat(stated[1]).timestamp() - time.time() if stated else 0
    except ValueError:
        return None
    return seconds if seconds > 0 else None
