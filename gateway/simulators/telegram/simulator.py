"""Telegram as people use it: chats, topics, messages, albums, clicks and the stop button."""

import json
import math
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Simulator
from gateway.simulators.telegram.api import Api
from gateway.simulators.telegram.chats import BOT, ChatRoom, user
from gateway.simulators.telegram.updates import Updates
from gateway.simulators.telegram.wire import failure, too_many_requests, utf16_length

_SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
_MENTION = f"@{BOT['username']}"
_ENTITY = re.compile(r"(?<!\w)@\w{3,32}\b|(?<!\S)/\w+(@\w+)?(?![\w/])", re.ASCII)


@dataclass
class UpdateDelivery(Delivery):
    following: list[Delivery] = field(default_factory=list)
    """The rest of an album. Each is posted only once the one before it is acknowledged."""
    withheld: bool = False
    """Privacy mode keeps it from the bot."""


class TelegramSimulator(Simulator):
    name = "telegram"
    token = f"{BOT['id']}:simulated-bot-token"

    # How the server, the bot and the gateway are set up.
    polling = False
    rich = True
    drafts = True
    chats_take_drafts = True
    privacy_mode = False

    # Facts that are not verified.
    mentions_pass_privacy = True
    topics_point_at_their_start = True
    topics_share_quota = True
    edits_count = True
    edits_change_kind = True
    """An edit can turn a rich message into an ordinary one, and back."""
    drafts_renew = True
    """Sending a draft again restarts its 30 seconds."""
    drafts_count = False
    """Drafts use up the bot's 30 messages a second."""
    drafts_per_second = 2
    counts_utf16 = True
    click_seconds = 15.0

    def __init__(self) -> None:
        super().__init__()
        self.chats: dict[str, ChatRoom] = {}
        self.updates = Updates()
        self.api = Api(self)
        self._topics: dict[str, list[ChatRoom]] = {}
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Mira")]

    def routes(self) -> Sequence[web.RouteDef]:
        return [
            web.route("*", "/bot{token}/{method}", self.api.serve_method),
            web.get("/file/bot{token}/documents/{file_id}", self.api.serve_file),
        ]

    def environment(self) -> dict[str, str]:
        way_in = {"TELEGRAM_WEBHOOK_SECRET": self.updates.secret}
        return {
            "TELEGRAM_BOT_TOKEN": self.token,
            "TELEGRAM_API_URL": self.url,
            "TELEGRAM_ALLOW": "*",
            **({"TELEGRAM_POLLING": "true"} if self.polling else way_in),
        }

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        match fault.kind:
            case "throttle":
                return too_many_requests(math.ceil(fault.seconds)).response
            case "revoked":
                return failure(401, "Unauthorized")
            case "permanent":
                return failure(403, "Forbidden: bot was blocked by the user")
            case "too_long":
                return failure(400, "Bad Request: message is too long")
        return failure(502, "Bad Gateway")

    def person(self, name: str) -> Person:
        return Person(str(7_000_000_000 + next(self.serial)), name, insider=False)

    def room(self, person: Person | None = None, *, group: bool = False) -> ChatRoom:
        """A person has one private chat with the bot, so theirs is returned if it exists."""
        person = person or self.person("Ilka")
        if group:
            return self._open(-1_001_000_000_000 - next(self.serial), "supergroup", person)
        return self.chats.get(person.id) or self._open(int(person.id), "private", person)

    def basic_group(self) -> ChatRoom:
        """A group that `migrate` can turn into a supergroup."""
        return self._open(-next(self.serial), "group", self.person("Ilka"))

    def topic(self, chat: ChatRoom) -> ChatRoom:
        """A new topic in a group or a private chat."""
        topic = next(chat.numbers)
        room = ChatRoom(
            f"{chat.id}/{topic}",
            chat.group,
            chat.person,
            chat_id=chat.chat_id,
            type=chat.type,
            topic=topic,
            numbers=chat.numbers,
        )
        self.rooms[room.id] = room
        self._topics.setdefault(chat.id, []).append(room)
        return room

    def topic_of(self, chat_id: str, message_id: str) -> int | None:
        for room in self._topics.get(chat_id, ()):
            if any(message.id == message_id for message in room.messages):
                return room.topic
        return None

    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
        reply_to: Shown | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> UpdateDelivery:
        """Several files make an album. `fields` go into the Bot API's `Message` as they are."""
        assert isinstance(room, ChatRoom)
        person = person or room.person
        if room.group and mention:
            command = re.match(r"/\w+(?=\s|$)", text)
            cut = command.end() if command else 0
            text = (
                f"{text[:cut]}{_MENTION}{text[cut:]}" if command else f"{_MENTION} {text}".strip()
            )
        shared = {**self._replying(room, reply_to), **(fields or {})}
        if len(files) > 1:
            shared["media_group_id"] = str(next(self.serial))
        first = self._post(room, person, text, files[:1], shared)
        first.following = [self._post(room, person, "", [file], shared) for file in files[1:]]
        first.withheld = (room.group and self.privacy_mode) and not (
            text.startswith("/")
            or (reply_to and not reply_to.author)
            or (self.mentions_pass_privacy and _MENTION in text)
        )
        return first

    def update(self, **payload: Any) -> UpdateDelivery:
        body = json.dumps({"update_id": 9000 + next(self.serial), **payload}).encode()
        headers = {"Content-Type": "application/json", _SECRET_HEADER: self.updates.secret}
        return UpdateDelivery(body, headers)

    def forged(self, delivery: Delivery) -> Delivery:
        return Delivery(delivery.body, delivery.headers | {_SECRET_HEADER: "a-guess"})

    async def deliver(self, delivery: Delivery) -> Delivery:
        if not isinstance(delivery, UpdateDelivery):
            return await super().deliver(delivery)
        if delivery.withheld or not self.updates.wanted(json.loads(delivery.body)):
            return delivery
        for each in (delivery, *delivery.following):
            if self.polling:
                self.updates.queue(json.loads(each.body))
                continue
            delivery.status = (await super().deliver(each)).status
            if delivery.status != 200:
                break
        return delivery

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: Mapping[str, str | list[str]] | None = None,
    ) -> Delivery:
        assert isinstance(room, ChatRoom)
        if values:
            raise LookupError("telegram has no forms")
        button = message.button(label)
        person, click_id = person or room.person, str(next(self.serial))
        self.api.clicks[click_id] = room, person, time.time()
        query = {
            "id": click_id,
            "from": user(person),
            "message": room.describe(message),
            "chat_instance": str(room.chat_id),
            "data": button.data,
        }
        return await self.deliver(self.update(callback_query=query))

    def shows_stop(self, room: Room) -> bool:
        return isinstance(room, ChatRoom) and bool(room.draft) and room.can_stop

    async def press_stop(self, room: Room, person: Person | None = None) -> None:
        if not (isinstance(room, ChatRoom) and self.shows_stop(room)):
            raise LookupError("no draft with a stop button is showing")
        stopped = {"chat": room.chat, "draft_id": room.draft_id}
        stopped |= {"message_thread_id": room.topic} if room.topic else {}
        room.drop_draft()
        await self.deliver(self.update(stopped_message_generation=stopped))

    async def migrate(self, old: ChatRoom) -> ChatRoom:
        """Turn a basic group into a supergroup, which has a new id and its own message ids."""
        new = self.room(old.person, group=True)
        old.moved_to = new.chat_id
        for room, moved in (
            (old, {"migrate_to_chat_id": new.chat_id}),
            (new, {"migrate_from_chat_id": old.chat_id}),
        ):
            notice = room.envelope(next(room.numbers), old.person) | moved
            await self.deliver(self.update(message=notice))
        return new

    def _open(self, chat_id: int, kind: str, person: Person) -> ChatRoom:
        room = ChatRoom(str(chat_id), kind != "private", person, chat_id=chat_id, type=kind)
        self.rooms[room.id] = self.chats[room.id] = room
        return room

    def _replying(self, room: ChatRoom, reply_to: Shown | None) -> dict[str, Any]:
        if reply_to:
            # Outside topics, a supergroup gives a chain of replies a thread id too.
            chained = room.type == "supergroup" and not room.topic
            thread = {"message_thread_id": int(reply_to.id)} if chained else {}
            return {"reply_to_message": room.describe(reply_to), **thread}
        if room.topic and self.topics_point_at_their_start:
            created = {"forum_topic_created": {"name": "Topic", "icon_color": 7322096}}
            return {"reply_to_message": room.envelope(room.topic, None) | created}
        return {}

    def _post(
        self,
        room: ChatRoom,
        person: Person,
        text: str,
        files: Sequence[Upload],
        fields: Mapping[str, Any],
    ) -> UpdateDelivery:
        message = room.add(person, text)
        message.files += files
        payload = room.payloads[message.id] = self._media(files[0]) if files else {}
        if text:
            payload["caption" if files else "text"] = text
        if entities := _entities(text):
            payload["caption_entities" if files else "entities"] = entities
        return self.update(message={**room.describe(message), **fields})

    def _media(self, file: Upload) -> dict[str, Any]:
        def kept(upload: Upload, **more: Any) -> dict[str, Any]:
            file_id = f"file{next(self.serial)}"
            self.api.files[file_id] = upload
            ids = {"file_id": file_id, "file_unique_id": file_id}
            return {**ids, "file_size": len(upload.data), **more}

        if file.mime_type in ("image/jpeg", "image/png"):
            thumbnail = kept(Upload(file.name, file.mime_type, file.data[:8]), width=90, height=60)
            return {"photo": [thumbnail, kept(file, width=1280, height=853)]}
        if file.mime_type == "audio/ogg":
            return {"voice": kept(file, duration=3, mime_type=file.mime_type)}
        kind = "audio" if file.mime_type.startswith("audio/") else "document"
        return {kind: kept(file, file_name=file.name, mime_type=file.mime_type)}


def _entities(text: str) -> list[dict[str, Any]]:
    """Telegram marks at most 100."""
    return [
        {
            "type": "mention" if match[0].startswith("@") else "bot_command",
            "offset": utf16_length(text[: match.start()]),
            "length": len(match[0]),
        }
        for match in list(_ENTITY.finditer(text))[:100]
    ]
