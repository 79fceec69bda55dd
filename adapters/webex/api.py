"""Calls to the REST API, and its error replies as error kinds."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from adapters.contract.errors import Permanent, PlatformError, TooLong
from adapters.network import status_failure
from adapters.pool import Pool
from adapters.rest import json_object, request
from adapters.webex.models import Model, Post
from adapters.webex.settings import WebexSettings

_TOO_LONG = re.compile(r"length|too (long|large|big)|7439|22740", re.IGNORECASE)


class Rejected(Permanent):
    """Webex does not take the request as it is."""


class Missing(Permanent):
    """The thing is deleted, or the bot may not see it."""


def failure(status: int, headers: Mapping[str, str], body: Mapping[str, Any]) -> PlatformError:
    # Webex's own wording can quote the message, so only the tracking id reaches the log.
    tracking_id = body.get("trackingId") or headers.get("trackingId")
    error = status_failure(status, headers, f"(tracking id {tracking_id})" if tracking_id else "")
    if status == 413 or (status == 400 and _TOO_LONG.search(str(body.get("message")))):
        return TooLong(str(error))
    if status in (400, 415):
        return Rejected(str(error))
    return Missing(str(error)) if status == 404 else error


def path(collection: str, identifier: str) -> str:
    return f"{collection}/{quote(identifier, safe='')}"


class Api:
    def __init__(self, settings: WebexSettings, pool: Pool) -> None:
        self._url = settings.api_url
        self._pool = pool
        self.headers = {"Authorization": f"Bearer {settings.bot_token.get_secret_value()}"}

    async def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        return json_object(await self._request(method, self._url + path, **options))

    async def message(self, message_id: str) -> Post:
        return Post.read(await self.call("GET", path("messages", message_id)))

    async def delete_message(self, message_id: str) -> None:
        with suppress(Missing):
            await self.call("DELETE", path("messages", message_id))

    def messages(self, room_id: str, *, direct: bool) -> AsyncIterator[Post]:
        """Newest first. In a group, a bot may list only what mentions it."""
        visible = {} if direct else {"mentionedPeople": "me"}
        return self.items(Post, "messages", roomId=room_id, **visible)

    async def items[ModelT: Model](
        self, kind: type[ModelT], path: str, **query: str
    ) -> AsyncIterator[ModelT]:
        """A list's readable items, fetching each page only when it is reached."""
        response = await self._request("GET", self._url + path, params=query)
        while True:
            items = json_object(response).get("items")
            for item in items if isinstance(items, list) else ():
                with suppress(Permanent):
                    yield kind.read(item)
            following = response.links.get("next", {}).get("url")
            if not items or not following:
                return
            # Only the link's query is taken, so the token goes to no host that a reply names.
            response = await self._request("GET", f"{self._url}{path}?{urlsplit(following).query}")

    async def _request(self, method: str, url: str, **options: Any) -> httpx.Response:
        response = await request(self._pool, method, url, headers=self.headers, **options)
        if not response.is_success:
            raise failure(response.status_code, response.headers, json_object(response))
        return response
