"""Telegram's chats and users, and the JSON by which the Bot API describes them."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from gateway.simulators.room import Person, Room, Shown

BOT = {"id": 424242, "is_bot": True, "first_name": "Threadline", "username": "threadline_bot"}


def user(person: Person) -> dict[str, Any]:
    return {"id": int(person.id), "is_bot": person.is_bot, "first_name": person.name}


@dataclass(eq=False, kw_only=True)
class ChatRoom(Room):
    """A chat, or one of its topics."""

    chat_id: int
    type: str
    topic: int | None = None
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(2), repr=False)
    """Message ids, which a chat's topics share."""
    moved_to: int | None = None
    rich_ids: set[str] = field(default_factory=set)
    payloads: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    """What people's messages carried, by id."""
    draft: Shown | None = None
    draft_id: int = 0
    can_stop: bool = False
    draft_timer: asyncio.TimerHandle | None = field(default=None, repr=False)

    @property
    def chat(self) -> dict[str, Any]:
        name = {"title": "Harbour crew"} if self.group else {"first_name": self.person.name}
        return {"id": self.chat_id, "type": self.type, **name}

    def add(self, author: Person | None, body: str) -> Shown:
        message = Shown(str(next(self.numbers)), author)
        message.write(body)
        self.messages.append(message)
        if not author:
            self.drop_draft()
            self.typing_until = 0
        return message

    def drop_draft(self) -> None:
        if self.draft and self.draft_timer:
            self.draft_timer.cancel()
            self.messages[:] = [each for each in self.messages if each is not self.draft]
            self.draft = None

    def envelope(self, message_id: int, author: Person | None) -> dict[str, Any]:
        message = {
            "message_id": message_id,
            "date": int(time.time()),
            "chat": self.chat,
            "from": user(author) if author else BOT,
        }
        if self.topic:
            message |= {"message_thread_id": self.topic, "is_topic_message": True}
        return message

    def describe(self, message: Shown) -> dict[str, Any]:
        """The Bot API's `Message`."""
        if message.author:
            content = self.payloads[message.id]
        elif message.id in self.rich_ids:
            blocks = [{"type": "paragraph", "text": line} for line in message.text.splitlines()]
            content = {"rich_message": {"blocks": blocks}}
        else:
            content = {"text": message.text}
        return self.envelope(int(message.id), message.author) | content
