"""Find new mail: store a reference to each, and only then move the cursor."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel

from adapters.contract.adapter import Host
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Reference
from adapters.gmail.api import Api, NotFound
from adapters.gmail.resources import HistoryPage, Mail, MailList, Profile
from adapters.gmail.screening import IGNORED_LABELS

log = logging.getLogger(__name__)

MAX_BACKLOG = 500
# How far a listing may trail the mailbox, in seconds.
_LAG = 300
_RECENT = 200


class Cursor(BaseModel):
    position: int
    """All mail up to this history id is stored."""
    began: float
    """The first start. Older mail is never answered."""
    listed_at: float
    ahead: int
    """The mailbox's own position at `ahead_at`, which becomes ours once no listing can trail it."""
    ahead_at: float
    recent: list[str] = []
    """The last mails stored. A rescan after weeks can outlive the gateway's record of them."""


class Inbox:
    def __init__(self, api: Api, host: Host, address: str) -> None:
        self._api = api
        self._host = host
        self._address = address
        self._key = f"cursor:{address}"
        self._lock = asyncio.Lock()
        self._listed = 0

    async def begin(self, profile: Profile, started: float) -> None:
        """Set the first cursor, keeping the mail that came while the gateway was connecting."""
        if await self._host.recall(self._key) is not None:
            return
        now = profile.history_id
        cursor = Cursor(position=now, began=started, listed_at=started, ahead=now, ahead_at=started)
        with suppress(Permanent):
            await self._search(cursor)
        await self._save(cursor)

    async def catch_up(self, history_id: int) -> bool:
        """Sync if need be, and say whether the listing has shown what a push announced."""
        async with self._lock:
            if self._listed < history_id:
                await self._sync()
            return self._listed >= history_id

    async def sync(self) -> None:
        async with self._lock:
            await self._sync()

    async def _sync(self) -> None:
        stored = Cursor.model_validate(await self._host.recall(self._key))
        cursor, now = stored.model_copy(), time.time()
        try:
            mailbox = await self._read_history(cursor)
        except NotFound:
            log.warning("Gmail's history cursor has expired: searching the inbox instead")
            mailbox = (await self._api.profile()).history_id
            await self._search(cursor)
            cursor.position = cursor.ahead = mailbox
        found = cursor.position != stored.position
        # An empty listing may only be late. Yet a cursor that never moves expires.
        if now - cursor.ahead_at > _LAG:
            cursor.position = max(cursor.position, cursor.ahead)
            cursor.ahead, cursor.ahead_at = mailbox, now
        if cursor != stored:
            cursor.listed_at = now
            await self._save(cursor, replacing=stored)
        self._listed = max(self._listed, cursor.position, mailbox if found else 0)

    async def _read_history(self, cursor: Cursor) -> int:
        """Store what is listed, advance `cursor` to it, and return the mailbox's position."""
        start, token = cursor.position, None
        while True:
            page = await self._api.get(
                HistoryPage,
                "history",
                startHistoryId=start,
                historyTypes="messageAdded",
                labelId="INBOX",
                maxResults=500,
                pageToken=token,
            )
            added = [each.message for record in page.history for each in record.messages_added]
            await self._store(added, cursor)
            cursor.position = max([cursor.position, *(record.id for record in page.history)])
            if not (token := page.next_page_token):
                return page.history_id

    async def _search(self, cursor: Cursor) -> None:
        query = f"after:{int(max(cursor.listed_at - _LAG, cursor.began)) - 1}"
        found: list[Mail] = []
        token = None
        while len(found) < MAX_BACKLOG:
            page = await self._api.get(
                MailList, "messages", labelIds="INBOX", q=query, maxResults=500, pageToken=token
            )
            found += page.messages
            if not (token := page.next_page_token):
                break
        if token or len(found) > MAX_BACKLOG:
            log.error("Gmail: of the mail that was missed, only the newest %d is read", MAX_BACKLOG)
        await self._store(found[:MAX_BACKLOG][::-1], cursor, not_before=cursor.began)

    async def _store(self, mails: Sequence[Mail], cursor: Cursor, not_before: float = 0) -> None:
        seen = set(cursor.recent)
        new = {
            mail.id: mail
            for mail in mails
            if mail.id not in seen and IGNORED_LABELS.isdisjoint(mail.label_ids)
        }
        references = [
            Reference(
                key=f"listed:{self._address}:{mail.id}",
                lane=f"thread:{mail.thread_id}",
                data={"mail": mail.id, "not_before": int(not_before * 1000)},
            )
            for mail in new.values()
        ]
        if references:
            await self._host.submit(references)
            cursor.recent = [*cursor.recent, *new][-_RECENT:]

    async def _save(self, cursor: Cursor, replacing: Cursor | None = None) -> None:
        stored = await self._host.recall(self._key)
        # Another node may have gone further meanwhile.
        overtaken = (
            stored is not None
            and Cursor.model_validate(stored) != replacing
            and stored["position"] >= cursor.position
        )
        if not overtaken:
            await self._host.remember(self._key, cursor.model_dump())
