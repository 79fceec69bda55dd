"""Restore a webhook that Webex has disabled, and catch up on messages that no webhook brought.

Webex promises no redelivery, so whatever was said while the gateway was out of reach must be
looked for. Everything is submitted under its webhook's key, and the store drops what it has seen.
"""

import logging
import math
import time
from contextlib import suppress
from datetime import datetime

from adapters.contract.adapter import Host
from adapters.contract.errors import Permanent
from adapters.webex.api import Api, path
from adapters.webex.models import Person, Registration, Space, epoch, same_id
from adapters.webex.receiving import reference_to
from adapters.webex.registrations import is_ours

log = logging.getLogger(__name__)

_CHECK_SECONDS = 60
# A sweep costs a call for each room that has been active.
_SWEEP_SECONDS = 300
# For clocks that differ, and for lists that lag.
_OVERLAP_SECONDS = 60
# Within the time for which the store remembers what it has answered.
_MAX_AGE_SECONDS = 7 * 86400
_CURSOR = "caught-up-to"


class Watch:
    def __init__(self, api: Api, host: Host, bot: Person, secret: str) -> None:
        self._api = api
        self._host = host
        self._bot = bot
        self._secret = secret
        self._next_sweep = -math.inf
        # The rooms that an interrupted sweep has finished, with their last activity then.
        self._swept: dict[str, datetime] = {}

    async def run(self) -> float:
        started = time.time()
        cursor: float | None = await self._host.recall(_CURSOR)
        if cursor is None:
            # The first start answers nothing old.
            await self._host.remember(_CURSOR, cursor := started)
            self._next_sweep = started + _SWEEP_SECONDS
        is_served_elsewhere = await self._check_webhooks()
        if started >= self._next_sweep:
            if not is_served_elsewhere:
                await self._sweep(max(cursor, started - _MAX_AGE_SECONDS))
            await self._host.remember(_CURSOR, max(cursor, started - _OVERLAP_SECONDS))
            self._next_sweep = started + _SWEEP_SECONDS
        return _CHECK_SECONDS

    async def _check_webhooks(self) -> bool:
        """Restore ours. True if the bot's events go to another deployment, which answers them."""
        url = self._host.webhook_url
        try:
            hooks = [
                hook
                async for hook in self._api.items(Registration, "webhooks")
                if is_ours(hook, url)
            ]
        except Permanent:
            return False
        here = [hook for hook in hooks if url in (None, hook.target_url)]
        for hook in here:
            if hook.status != "active":
                await self._restore(hook)
        return bool(hooks) and not here

    async def _restore(self, hook: Registration) -> None:
        self._next_sweep = -math.inf
        body = {
            "name": hook.name,
            "targetUrl": hook.target_url,
            "secret": hook.secret or self._secret,
            "status": "active",
        }
        await self._api.call("PUT", path("webhooks", hook.id), json=body)
        log.warning("Webex had disabled the webhook for %s; it is active again", hook.resource)

    async def _sweep(self, since: float) -> None:
        with suppress(Permanent):
            async for room in self._api.items(Space, "rooms", sortBy="lastactivity"):
                active = room.last_activity
                if active and epoch(active) <= since:
                    break
                if not active or self._swept.get(room.id) != active:
                    await self._sweep_room(room, since)
                if active:
                    self._swept[room.id] = active
        self._swept.clear()

    async def _sweep_room(self, room: Space, since: float) -> None:
        missed = []
        # A room that the bot has lost must not cost the others.
        with suppress(Permanent):
            async for post in self._api.messages(room.id, direct=room.type == "direct"):
                if not post.created or epoch(post.created) <= since:
                    break
                if not same_id(post.person_id, self._bot.id):
                    missed.append(reference_to("messages", post.id, post.room_id))
        if missed:
            await self._host.submit(missed[::-1])
