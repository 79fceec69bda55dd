"""The Bot Framework's REST API for one conversation, and what its errors mean."""

from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from adapters.contract.errors import (
    Permanent,
    PlatformError,
    Stopped,
    StreamClosed,
    TooLong,
    Wait,
)
from adapters.network import retry_after, status_failure
from adapters.oauth import AccessTokens
from adapters.payload import Json, text_at
from adapters.pool import Pool
from adapters.rest import json_object
from adapters.teams.settings import TeamsSettings


class StreamFinished(StreamClosed):
    """The stream already has its final message."""


class Address(BaseModel, frozen=True):
    service_url: str
    conversation_id: str
    scope: str
    """`personal`, `groupChat` or `channel`."""
    bot_id: str
    reply_to: str = ""
    """The person's message, which a stream must answer."""
    only_for: str = ""
    """The one member of a group who sees what is sent here."""

    @property
    def chat_id(self) -> str:
        """The conversation without its thread: a whole channel shares one quota."""
        return self.conversation_id.partition(";")[0]


def access_tokens(settings: TeamsSettings, pool: Pool) -> AccessTokens:
    grant = {
        "grant_type": "client_credentials",
        "client_id": settings.app_id,
        "client_secret": settings.app_password.get_secret_value(),
        "scope": "https://api.botframework.com/.default",
    }
    return AccessTokens(pool, settings.token_endpoint, grant)


class Connector:
    def __init__(self, tokens: AccessTokens, address: Address) -> None:
        self.address = address
        self._tokens = tokens
        conversation = quote(address.conversation_id, safe="")
        self._url = f"{address.service_url.rstrip('/')}/v3/conversations/{conversation}"
        self._query = {"isTargetedActivity": "true"} if address.only_for else None

    def only_for(self, member_id: str) -> Connector:
        return Connector(self._tokens, self.address.model_copy(update={"only_for": member_id}))

    async def post(self, activity: Json) -> str:
        """The new message's id, which is empty where Teams gives none."""
        body = self._addressed(activity)
        if self.address.only_for:
            body["recipient"] = {"id": self.address.only_for}
        response = await self._call("POST", "/activities", json=body, params=self._query)
        return str(json_object(response).get("id") or "")

    async def put(self, message_id: str, activity: Json) -> None:
        body = self._addressed(activity) | {"id": message_id}
        await self._call("PUT", _path(message_id), json=body, params=self._query)

    async def delete(self, message_id: str) -> None:
        await self._call("DELETE", _path(message_id), params=self._query)

    async def members(self) -> None:
        await self._call("GET", "/pagedmembers")

    def _addressed(self, activity: Json) -> Json:
        return {
            "type": "message",
            "from": {"id": self.address.bot_id},
            "conversation": {"id": self.address.conversation_id},
            **activity,
        }

    async def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = await self._tokens.request(method, self._url + path, **options)
        if not response.is_success:
            raise _failure(response, self.address.chat_id)
        return response


def _path(message_id: str) -> str:
    if not message_id:
        raise Permanent("Teams gave this message no id")
    return f"/activities/{quote(message_id, safe='')}"


def _failure(response: httpx.Response, scope: str) -> PlatformError:
    error = json_object(response).get("error")
    status, code = response.status_code, text_at(error, "code")
    if status == 403 and code == "ContentStreamNotAllowed":
        return _stream_failure(text_at(error, "message").lower())
    if status == 413 or code == "MessageSizeTooBig":
        return TooLong(f"HTTP {status} {code}")
    if status == 412:
        return Wait(f"HTTP 412 {code}", retry_after(response.headers), scope)
    return status_failure(status, response.headers, code, scope)


def _stream_failure(message: str) -> PlatformError:
    """These share one code, so only their wording tells them apart."""
    if "canceled by user" in message or "cancelled by user" in message:
        return Stopped("the stream was stopped by a user")
    if "already completed" in message:
        return StreamFinished("the stream is already complete")
    if "size too large" in message:
        return TooLong("the streamed message is too large")
    if "exceeded streaming time" in message:
        return StreamClosed("the stream has expired")
    if "previously streamed" in message:
        return StreamClosed("the stream holds other text")
    return StreamClosed("streaming is not allowed here")
