"""The Bot API's methods that write into a chat."""

import asyncio
import math
import time
from typing import TYPE_CHECKING, Any

from gateway.simulators.room import Shown, ShownButton, Upload
from gateway.simulators.simulator import Call
from gateway.simulators.telegram.chats import ChatRoom
from gateway.simulators.telegram.text import Text, parse_rich, parse_text
from gateway.simulators.telegram.wire import bad_request, refused, too_many_requests, utf16_length

if TYPE_CHECKING:
    from gateway.simulators.telegram.simulator import TelegramSimulator

_DRAFT_SECONDS = 30
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")


class Messages:
    def __init__(self, simulator: TelegramSimulator) -> None:
        self._sim = simulator
        self.lasting = {
            "sendMessage": self._send,
            "sendRichMessage": self._send,
            "sendPhoto": self._send_file,
            "sendDocument": self._send_file,
            "editMessageText": self._edit,
            "editMessageReplyMarkup": self._edit_keyboard,
            "deleteMessage": self._delete,
        }
        self.passing = {
            "sendMessageDraft": self._draft,
            "sendRichMessageDraft": self._draft,
            "sendChatAction": self._action,
        }

    def _send(self, call: Call) -> Any:
        room = self._room(call)
        text = self._text(call, rich=call.name == "sendRichMessage")
        buttons = _keyboard(call.arguments.get("reply_markup"))
        self._check_quoted(call, room)
        self._count(room)
        message = room.add(None, text.body)
        _dress(room, message, text, buttons)
        return room.describe(message)

    def _send_file(self, call: Call) -> Any:
        room, photo = self._room(call), call.name == "sendPhoto"
        file = call.arguments.get("photo" if photo else "document")
        if not isinstance(file, Upload) or not file.data:
            raise bad_request("file must be non-empty")
        if len(file.data) > (10 if photo else 50) * 2**20:
            raise refused(413, "Request Entity Too Large")
        if photo and not file.data.startswith(_PICTURES):
            raise bad_request("IMAGE_PROCESS_FAILED")
        self._check_quoted(call, room)
        self._count(room)
        message = room.add(None, "")
        message.files.append(file)
        return room.envelope(int(message.id), None)

    def _edit(self, call: Call) -> Any:
        room, message = self._own_message(call, "edit")
        text = self._text(call, rich=self._sim.rich and "rich_message" in call.arguments)
        buttons = _keyboard(call.arguments.get("reply_markup"))
        if text.rich != (message.id in room.rich_ids) and not self._sim.edits_change_kind:
            raise bad_request("message can't be edited")
        if (text.body, text.display, buttons) == (message.body, message.display, message.buttons):
            raise bad_request("message is not modified")
        if self._sim.edits_count:
            self._count(room)
        message.write(text.body)
        message.edits += 1
        _dress(room, message, text, buttons)
        return room.describe(message)

    def _edit_keyboard(self, call: Call) -> Any:
        room, message = self._own_message(call, "edit")
        buttons = _keyboard(call.arguments.get("reply_markup"))
        if buttons == message.buttons:
            raise bad_request("message is not modified")
        if self._sim.edits_count:
            self._count(room)
        message.buttons = buttons
        return room.describe(message)

    def _delete(self, call: Call) -> Any:
        room, message = self._own_message(call, "delete")
        room.messages.remove(message)
        room.deleted += 1
        return True

    def _draft(self, call: Call) -> Any:
        room, draft_id = self._room(call), call.arguments.get("draft_id")
        if room.group or not self._sim.chats_take_drafts:
            raise bad_request("TEXTDRAFT_PEER_INVALID")
        if not isinstance(draft_id, int) or not draft_id:
            raise bad_request("RANDOM_ID_INVALID")
        text = self._text(call, rich=call.name == "sendRichMessageDraft", draft=True)
        self._within(f"drafts:{room.chat_id}", self._sim.drafts_per_second, 1)
        if self._sim.drafts_count:
            self._within("bot", 30, 1)
        if room.draft_id != draft_id:
            room.drop_draft()
        if not room.draft or self._sim.drafts_renew:
            if room.draft_timer:
                room.draft_timer.cancel()
            loop = asyncio.get_running_loop()
            room.draft_timer = loop.call_later(_DRAFT_SECONDS, room.drop_draft)
        if not room.draft:
            room.draft = Shown(f"draft-{next(self._sim.serial)}", None, streaming=True)
            room.messages.append(room.draft)
        room.draft_id, room.can_stop = draft_id, call.arguments.get("can_stop") is True
        room.draft.write(text.body)
        _dress(room, room.draft, text, [])
        return True

    def _action(self, call: Call) -> Any:
        room = self._room(call)
        if not call.arguments.get("action"):
            raise bad_request("wrong parameter action in request")
        room.typing_until = time.time() + 5
        return True

    def _room(self, call: Call) -> ChatRoom:
        chat = self._sim.chats.get(str(call.arguments.get("chat_id")))
        if not chat:
            raise bad_request("chat not found")
        if chat.moved_to:
            upgraded = "group chat was upgraded to a supergroup chat"
            raise bad_request(upgraded, migrate_to_chat_id=chat.moved_to)
        if not isinstance(call.room, ChatRoom):
            raise bad_request("message thread not found")
        return call.room

    def _own_message(self, call: Call, verb: str) -> tuple[ChatRoom, Shown]:
        room = self._room(call)
        message = _find(room, call.arguments.get("message_id"))
        if not message:
            raise bad_request(f"message to {verb} not found")
        if message.author:
            raise bad_request(f"message can't be {verb.removesuffix('e')}ed")
        return room, message

    def _check_quoted(self, call: Call, room: ChatRoom) -> None:
        quoting = call.arguments.get("reply_parameters")
        needed = quoting and not quoting.get("allow_sending_without_reply")
        if quoting and needed and not _find(room, quoting.get("message_id")):
            raise bad_request("message to be replied not found")

    def _text(self, call: Call, *, rich: bool, draft: bool = False) -> Text:
        if rich:
            return parse_rich(call.arguments.get("rich_message"), draft=draft)
        length = utf16_length if self._sim.counts_utf16 else len
        return parse_text(call.arguments, length, draft=draft)

    def _count(self, room: ChatRoom) -> None:
        scope = str(room.chat_id) if self._sim.topics_share_quota else room.id
        self._within(scope, 1, 1)
        if room.group:
            self._within(scope, 20, 60)
        self._within("bot", 30, 1)

    def _within(self, scope: str, count: int, seconds: float) -> None:
        if wait := self._sim.over_quota(scope, count, seconds):
            raise too_many_requests(math.ceil(wait))


def _find(room: ChatRoom, message_id: object) -> Shown | None:
    return next((each for each in reversed(room.messages) if each.id == str(message_id)), None)


def _dress(room: ChatRoom, message: Shown, text: Text, buttons: list[ShownButton]) -> None:
    message.display, message.buttons = text.display, text.buttons + buttons
    room.pings += text.pings
    (room.rich_ids.add if text.rich else room.rich_ids.discard)(message.id)


def _keyboard(markup: Any) -> list[ShownButton]:
    rows = (markup or {}).get("inline_keyboard", [])
    keys = [key for row in rows for key in row]
    if len(keys) > 100 or any(len(row) > 8 for row in rows):
        raise bad_request("reply markup is too long")
    for key in keys:
        if not key.get("text") or key.get("style") not in (None, "primary", "success", "danger"):
            raise bad_request("can't parse inline keyboard button")
        if not 1 <= len(key.get("callback_data", "").encode()) <= 64:
            raise bad_request("BUTTON_DATA_INVALID")
    return [ShownButton(key["text"], key["callback_data"], key.get("style", "")) for key in keys]
