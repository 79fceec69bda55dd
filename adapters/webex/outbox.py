"""Post messages, and find one whose response was lost.

A Webex message carries no id of ours, so a lost one is known by its body and its time, and told
from an earlier twin by the ids of the posts that came just before it.
"""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from adapters.contract.adapter import Host
from adapters.contract.errors import OutcomeUnknown, Permanent
from adapters.webex.api import Api
from adapters.webex.models import Person, Post, epoch, same_id

# Posts further apart than this are told apart by time alone, whatever the two clocks say.
_NEAR_SECONDS = 60
# Longer than a send can wait for its response.
_KEPT_SECONDS = 300
_DAY = 86400


@dataclass(frozen=True, slots=True)
class Place:
    room: str
    parent: str
    direct: bool

    @property
    def fields(self) -> dict[str, str]:
        return {"roomId": self.room} | ({"parentId": self.parent} if self.parent else {})


class _RecentIds:
    """Message ids by room, for a few minutes."""

    def __init__(self) -> None:
        self._rooms: dict[str, deque[tuple[float, str]]] = {}

    def add(self, room: str, message_id: str) -> None:
        now = time.time()
        ids = self._rooms.pop(room, None) or deque(maxlen=50)
        ids.append((now, message_id))
        self._rooms[room] = ids
        while self._rooms[idlest := next(iter(self._rooms))][-1][0] < now - _KEPT_SECONDS:
            del self._rooms[idlest]

    def after(self, room: str, moment: float) -> list[str]:
        return [message_id for at, message_id in self._rooms.get(room, ()) if at >= moment]


class Outbox:
    def __init__(self, api: Api, host: Host, bot: Person) -> None:
        self._api = api
        self._host = host
        self._bot = bot
        self._confirmed = _RecentIds()
        self.echoes = _RecentIds()
        """Our own posts as webhooks report them: in a group, the only sight that we get of them."""

    async def post(self, place: Place, tag: str, **options: Any) -> str:
        if earlier := self._confirmed.after(place.room, time.time() - _NEAR_SECONDS):
            # Stored, because the search may happen after a crash.
            await self._host.remember(f"before/{tag}", earlier, _DAY)
        message_id = (await self._api.call("POST", "messages", **options)).get("id")
        if not message_id or not isinstance(message_id, str):
            raise OutcomeUnknown("Webex took a message and gave no id")
        self._confirmed.add(place.room, message_id)
        return message_id

    async def find(
        self, place: Place, tag: str, since: float, matches: Callable[[Post], bool]
    ) -> str | None:
        others = {*(await self._host.recall(f"before/{tag}") or ())}
        async for post in self._posts(place, since, others):
            is_ours = same_id(post.person_id, self._bot.id)
            if is_ours and post.parent_id == place.parent and matches(post):
                self._confirmed.add(place.room, post.id)
                return post.id
        return None

    async def _posts(self, place: Place, since: float, skipped: set[str]) -> AsyncIterator[Post]:
        def is_recent(post: Post) -> bool:
            # Webex's times stop at the millisecond.
            return post.created is not None and epoch(post.created) > since - 0.001

        for message_id in self.echoes.after(place.room, since):
            if message_id not in skipped:
                with suppress(Permanent):
                    if is_recent(post := await self._api.message(message_id)):
                        yield post
        with suppress(Permanent):
            async for post in self._api.messages(place.room, direct=place.direct):
                if not is_recent(post):
                    return
                if post.id not in skipped:
                    yield post
