"""One mailbox. A poll and a push both lead to the same sync, and each new mail to a message."""

import asyncio
import logging
import time
from collections.abc import Sequence
from functools import partial

from adapters.contract.adapter import Acknowledgement, Adapter, Duty, Host, Webhook
from adapters.contract.chat import Chat
from adapters.contract.errors import FileRefused, Wait
from adapters.contract.inbound import Attachment, Conversation, Event, Message, Reference
from adapters.downloads import named_file, too_large
from adapters.gmail import reading
from adapters.gmail.api import Api, NotFound, decode
from adapters.gmail.chat import GmailChat
from adapters.gmail.inbox import Inbox
from adapters.gmail.push import PushVerifier, notification
from adapters.gmail.resources import Body, Mail, Part
from adapters.gmail.screening import Ignored, screen
from adapters.gmail.settings import GmailSettings
from runtime.files import File

log = logging.getLogger(__name__)

# A push can also announce a change that is no new mail, which no listing will ever show.
_PUSH_PATIENCE = 10
_RENEW_WATCH = 24 * 3600


class GmailAdapter(Adapter[GmailSettings]):
    def __init__(self, settings: GmailSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._api = Api(settings, host.pool)
        self._pushes = PushVerifier(settings, host)
        self._started = time.time()
        self._last_push = 0

    async def connect(self) -> None:
        profile = await self._api.profile()
        self._mailbox = profile.email_address.lower()
        self._inbox = Inbox(self._api, self.host, self._mailbox)
        await self._inbox.begin(profile, self._started)

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        await self._pushes.verify(webhook)
        change = notification(webhook)
        if change and change.email_address.lower() == self._mailbox:
            key = f"push:{self._mailbox}:{change.history_id}"
            data = {"history": str(change.history_id), "at": time.time()}
            await self.host.submit([Reference(key=key, lane="pushes", data=data)])
            self._last_push = change.history_id
        return Acknowledgement()

    def duties(self) -> Sequence[Duty]:
        duties = [Duty("poll", self._poll)]
        if topic := self.settings.topic:
            duties.append(Duty("watch", partial(self._renew_watch, topic)))
        return duties

    async def _poll(self) -> float:
        # Needed with push too, because Gmail drops all but one notification a second.
        await self._inbox.sync()
        return self.settings.poll_seconds or (60 if self.settings.topic else 10)

    async def _renew_watch(self, topic: str) -> float:
        await self._api.watch(topic)
        return _RENEW_WATCH

    async def resolve(self, reference: Reference) -> Sequence[Event]:
        data = reference.data
        if "history" in data:
            await self._follow_push(int(data["history"]), data["at"])
            return ()
        try:
            return [await self._read(data["mail"], data["not_before"])]
        except Ignored as reason:
            log.info("Gmail: mail %s is not answered: %s", data["mail"], reason)
        except NotFound:
            log.info("Gmail: mail %s is not answered: it has been deleted", data["mail"])
        return ()

    async def _follow_push(self, history_id: int, received_at: float) -> None:
        listed = await self._inbox.catch_up(history_id)
        # A later push waits for this one's mail too, and must not be held up.
        is_latest = history_id >= self._last_push
        if not listed and is_latest and time.time() < received_at + _PUSH_PATIENCE:
            raise Wait("the listing is behind the push", seconds=0)

    async def _read(self, mail_id: str, not_before: int) -> Message:
        mail = await self._mail(mail_id)
        if mail.internal_date < not_before:
            raise Ignored("it came before the first start")
        sender = await asyncio.to_thread(screen, mail, self._mailbox, self.settings)
        found = await asyncio.to_thread(reading.contents, mail)
        for part in found.texts:
            part.body.data = await self._data(mail, part)
        known = await self.host.knows(reading.conversation_id(mail, sender))
        return await asyncio.to_thread(reading.message, mail, found, sender, self._mailbox, known)

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        try:
            # The mail is read again, as attachment ids may not last and small files have none.
            mail = await self._mail(attachment.source["mail"])
            found = await asyncio.to_thread(reading.contents, mail)
            encoded = await self._data(mail, found.files[attachment.source["file"]])
        except NotFound:
            raise FileRefused("its mail has been deleted") from None
        data = await asyncio.to_thread(decode, encoded)
        if len(data) > max_bytes:
            raise too_large(max_bytes)
        return named_file(attachment.name, attachment.mime_type, data)

    async def _mail(self, mail_id: str) -> Mail:
        return await self._api.get(Mail, f"messages/{mail_id}", format="full")

    async def _data(self, mail: Mail, part: Part) -> str:
        if part.body.data:
            return part.body.data
        path = f"messages/{mail.id}/attachments/{part.body.attachment_id}"
        return (await self._api.get(Body, path)).data

    def chat(self, conversation: Conversation) -> Chat:
        return GmailChat(self._api, self._mailbox, conversation.address)
