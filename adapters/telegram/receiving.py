"""Turn updates into events, whether they come by webhook or by polling."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from adapters.contract.adapter import Host
from adapters.contract.inbound import Click, Conversation, Event, Message, Sender, Stop
from adapters.telegram import reading
from adapters.telegram.updates import CallbackQuery, Peer, Post, Update, message_key

logger = logging.getLogger(__name__)


class Receiver:
    def __init__(self, host: Host, bot: reading.Identity) -> None:
        self._host = host
        self._bot = bot

    async def take(self, updates: Sequence[Any]) -> None:
        """Store what is of use. An update that fails for ever would block its chat for a day."""
        events = []
        for raw in updates:
            try:
                update = Update.model_validate(raw)
            except ValidationError as error:
                field = ".".join(map(str, error.errors()[0]["loc"][:4]))
                logger.warning("Skipped a Telegram update that is malformed at %r", field)
                continue
            if event := await self._event(update):
                events.append(event)
        if events:
            await self._host.submit(events)

    async def _event(self, update: Update) -> Event | None:
        key = f"{self._bot.id}:{update.update_id}"
        if update.message:
            return await self._message(key, update.message)
        if update.callback_query:
            return await self._click(key, update.callback_query)
        if stopped := update.stopped_message_generation:
            conversation = await self._conversation(stopped.chat, stopped.message_thread_id)
            return Stop(key=key, conversation=conversation, sender=None, draft_id=stopped.draft_id)
        return None

    async def _message(self, key: str, post: Post) -> Message | None:
        if not post.chat or post.chat.type == "channel":
            return None
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            new_id = post.migrate_to_chat_id or post.chat.id
            await self._host.remember(f"was:{new_id}", post.migrate_from_chat_id or post.chat.id)
            return None
        sender = _author(post)
        if not sender or sender.id == str(self._bot.id):
            return None

        words = reading.words(post, self._bot)
        attachments, notes = tuple(reading.attachments(post)), tuple(reading.notes(post))
        if not (words.text or words.to_us or attachments or notes):
            if reading.is_service(post):
                return None
            notes = ("a message of a kind that cannot be read",)

        replied = _replied_to(post)
        replied_author = replied and _author(replied)
        answers_us = bool(replied_author and replied_author.id == str(self._bot.id))
        quote = reading.plain_text(replied) if replied else ""
        if replied and not answers_us:
            # "What is this?", in reply to a photo, is about the photo.
            attachments += tuple(reading.attachments(replied))
        conversation = await self._conversation(post.chat, post.topic, post.message_id)
        return Message(
            key=key,
            conversation=conversation,
            sender=sender,
            sent_at=_sending_time(post),
            text=words.text,
            attachments=attachments,
            notes=notes,
            quote=post.quote.text if post.quote else quote,
            addressed=conversation.kind == "direct" or words.to_us or answers_us,
            mentions_others=words.to_others,
            album=post.media_group_id,
        )

    async def _click(self, key: str, query: CallbackQuery) -> Click:
        conversation, message_id = None, ""
        if (post := query.message) and post.chat:
            message_id = message_key(post.chat.id, post.message_id)
            # A message that has become inaccessible has no date, and does not name its topic.
            if post.date:
                conversation = await self._conversation(post.chat, post.topic)
        return Click(
            key=key,
            sender=_user(query.author),
            token=query.data,
            conversation=conversation,
            message_id=message_id,
            handle={"callback_query_id": query.id},
        )

    async def _conversation(
        self, chat: Peer, topic: int | None, message_id: int | None = None
    ) -> Conversation:
        # A group that becomes a supergroup gets a new id. It keeps its memory and its admission.
        former_id = await self._host.recall(f"was:{chat.id}") if chat.type == "supergroup" else None
        first_id = former_id or chat.id
        direct = chat.id > 0
        return Conversation(
            id=f"{first_id}/{topic}" if topic else str(first_id),
            kind="direct" if direct else "group",
            address={"chat_id": chat.id, "topic": topic, "asked": None if direct else message_id},
            aliases=tuple(str(each) for each in (chat.id, former_id) if each),
        )


def _sending_time(post: Post) -> float:
    """Telegram rounds down to seconds, which would date a quick answer before its question."""
    now = time.time()
    return min(post.date + 1, now) if post.date else now


def _user(user: Peer) -> Sender:
    # A @username is no alias: its owner can give it up, and then anyone can take it.
    return Sender(id=str(user.id), name=user.name, is_bot=user.is_bot)


def _author(post: Post) -> Sender | None:
    if chat := post.sender_chat:
        # `from` is then a placeholder that all anonymous admins, or all channels, share.
        return Sender(id=f"chat:{chat.id}", name=chat.name, is_bot=post.is_automatic_forward)
    return _user(post.author) if post.author else None


def _replied_to(post: Post) -> Post | None:
    """A message in a topic may point at the topic's first message without being a reply."""
    replied = post.reply_to_message
    if not replied or replied.message_id == post.topic or reading.is_service(replied):
        return None
    return replied
