"""The Messenger Platform, as Messenger and Instagram both serve it."""

import json
import time
from abc import abstractmethod
from collections.abc import Sequence
from urllib.parse import quote

from aiohttp import web

from gateway.simulators.meta.graph import Endpoints, Handler, Json, Request, error, node, require
from gateway.simulators.meta.simulator import MetaSimulator
from gateway.simulators.room import Person, Room, Shown, ShownButton, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Refusal

_TOO_LONG = "Length of param message[text] must be less than or equal to the limit"


def attachment_type(file: Upload) -> str:
    kind = file.mime_type.partition("/")[0]
    return kind if kind in ("image", "audio", "video") else "file"


class MessagingSimulator(MetaSimulator):
    account_id: str
    """As webhooks name it."""
    sends_per_second: int
    window_subcode: int

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        super().__init__()
        self.echoes_first = False
        """An echo arrives before the response to its send."""
        self.returns_metadata = False
        self.typing_seconds = 20.0
        self.subscribed_fields: list[str] = []
        self.files: dict[str, Upload] = {}
        """What people have sent. Remove one to let its address expire."""
        self._attachments: dict[str, tuple[str, Upload]] = {}

    @abstractmethod
    def text_fits(self, text: str) -> bool: ...

    @abstractmethod
    def check_upload(self, request: Request, file: Upload) -> None: ...

    def messaging_endpoints(self, sender_id: str) -> Endpoints:
        return {
            ("POST", f"{sender_id}/messages"): self._messages,
            ("POST", f"{sender_id}/message_attachments"): self._upload,
            ("GET", f"{sender_id}/subscribed_apps"): self._subscribed_apps,
            ("POST", f"{sender_id}/subscribed_apps"): self._subscribe,
        }

    def node(self, path: str) -> Handler | None:
        return node({"id": path, "name": self._names[path]}) if path in self._names else None

    def person(self, name: str) -> Person:
        person = Person(str(6_800_000_000_000_000 + next(self.serial)), name)
        self._names[person.id] = name
        return person

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        return {
            "throttle": error(613, "Calls to this api have exceeded the rate limit"),
            "outage": error(2, "An unexpected error has occurred", status=500),
            "revoked": self.bad_token(),
            "permanent": error(551, "This person isn't available right now", 1545041),
            "too_long": error(100, _TOO_LONG),
        }[fault.kind]

    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
    ) -> Delivery:
        room = self.room(person or room.person)
        message: Json = {"text": text} if text else {}
        if files:
            message["attachments"] = [self._attach(file) for file in files]
        return self.batch(self.entry(self.message(room, message, text, files)))

    def message(
        self, room: Room, fields: Json, text: str = "", files: Sequence[Upload] = ()
    ) -> Json:
        """Show a person's message of any kind, and return its item for an `entry`."""
        shown = Shown(self._mid(), room.person, files=list(files))
        self.heard(room, shown, text)
        self._drop_quick_replies(room)
        return self.item(room, message={"mid": shown.id, **fields})

    def item(self, room: Room, **event: object) -> Json:
        parties = {"sender": {"id": room.id}, "recipient": {"id": self.account_id}}
        return {**parties, "timestamp": int(time.time() * 1000), **event}

    def entry(self, *items: object) -> Json:
        return {"id": self.account_id, "time": int(time.time() * 1000), "messaging": items}

    def echo(self, room: Room, message: Json) -> Delivery:
        parties = {"sender": {"id": self.account_id}, "recipient": {"id": room.id}}
        item = self.item(room, message={"mid": self._mid(), **message, "is_echo": True})
        return self.batch(self.entry(item | parties))

    def tap(self, room: Room, message: Shown, button: ShownButton) -> Delivery:
        chosen = {"payload": button.data["payload"]}
        item = self.message(room, {"text": button.label, "quick_reply": chosen}, button.label)
        if button.data.get("type") == "postback":
            item["postback"] = {"mid": item.pop("message")["mid"], "title": button.label, **chosen}
        return self.batch(self.entry(item))

    def addressee(self, arguments: Json) -> tuple[Room | None, bool]:
        recipient = arguments.get("recipient")
        room = self.rooms.get(str(recipient.get("id"))) if isinstance(recipient, dict) else None
        return room, "sender_action" in arguments

    async def serve_file(self, request: web.Request) -> web.Response:
        if "Authorization" in request.headers:
            raise Refusal("a token was sent to a signed address", web.Response(status=400))
        if file := self.files.get(request.match_info["id"]):
            return web.Response(body=file.data, headers={"Content-Type": file.mime_type})
        return web.Response(status=404)

    def _mid(self) -> str:
        return f"m_{next(self.serial)}"

    def _attach(self, file: Upload) -> Json:
        file_id = str(next(self.serial))
        self.files[file_id] = file
        url = f"{self.url}/files/{file_id}/{quote(file.name or 'file', safe='')}?oh=signed"
        return {"type": attachment_type(file), "payload": {"url": url}}

    def _drop_quick_replies(self, room: Room) -> None:
        """They show only under the newest message."""
        for shown in room.messages[-2:-1]:
            shown.buttons = [each for each in shown.buttons if "content_type" not in each.data]

    async def _messages(self, request: Request) -> Json:
        room, given = request.room, request.arguments
        if not room:
            raise Refusal("unknown recipient", error(100, "No matching user found", 2018001))
        throttled = self.over_quota("sends", self.sends_per_second, 1)
        require(not throttled, "Calls to this api have exceeded the rate limit", 613)
        late = "This message is sent outside of allowed window"
        require(self.window_open(room), late, 10, self.window_subcode)
        if action := given.get("sender_action"):
            require(action in ("typing_on", "typing_off", "mark_seen"), "Invalid sender_action")
            require("message" not in given, "A sender action must be sent alone")
            room.typing_until = time.time() + self.typing_seconds * (action == "typing_on")
            return {"recipient_id": room.id}
        require(given.get("messaging_type") in ("RESPONSE", "UPDATE"), "Invalid messaging_type")
        message = given["message"]
        shown = self._draw(message)
        room.messages.append(shown)
        room.typing_until = 0
        self._drop_quick_replies(room)
        kept = ("text", "metadata") if self.returns_metadata else ("text",)
        echoed = {name: message[name] for name in kept if name in message}
        echo = self.echo(room, {"mid": shown.id, **echoed})
        if self.echoes_first:
            self.reported.append(await self.deliver(echo))
        else:
            self.report(echo)
        return {"recipient_id": room.id, "message_id": shown.id}

    def _draw(self, message: Json) -> Shown:
        require(("text" in message) != ("attachment" in message), "Send text or an attachment")
        require(len(message.get("metadata", "")) <= 1000, "Param metadata is invalid")
        shown, text = Shown(self._mid(), None), ""
        if "text" in message:
            text = message["text"]
            require(text.strip(), "Message cannot be empty")
            require(self.text_fits(text), _TOO_LONG)
        elif message["attachment"]["type"] == "template":
            template = message["attachment"]["payload"]
            require(template["template_type"] == "button", "Invalid template_type")
            text = self.require_text(template["text"], "text", 640)
            shown.buttons = self._buttons(template["buttons"], 3, "type", "postback")
        else:
            kind, file = self._attachments[message["attachment"]["payload"]["attachment_id"]]
            require(kind == message["attachment"]["type"], "The attachment is of another type")
            shown.files = [file]
        if "quick_replies" in message:
            shown.buttons += self._buttons(message["quick_replies"], 13, "content_type", "text")
        shown.write(text)
        return shown

    def _buttons(self, buttons: list[Json], most: int, field: str, kind: str) -> list[ShownButton]:
        require(1 <= len(buttons) <= most, f"There must be 1 to {most} buttons")
        for button in buttons:
            require(button[field] == kind, f"Invalid {field}")
            self.require_text(button["payload"], "payload", 1000)
        return [ShownButton(self.require_text(b["title"], "title", 20), b) for b in buttons]

    async def _upload(self, request: Request) -> Json:
        file = request.files["filedata"]
        kind = json.loads(request.arguments["message"])["attachment"]["type"]
        require(kind in ("file", attachment_type(file)), "Upload attachment failure", 100, 2018047)
        self.check_upload(request, file)
        attachment_id = str(next(self.serial))
        self._attachments[attachment_id] = kind, file
        return {"attachment_id": attachment_id}

    async def _subscribed_apps(self, request: Request) -> Json:
        ours = {"id": self.app.id, "subscribed_fields": self.subscribed_fields}
        return {"data": [ours] if self.subscribed_fields else []}

    async def _subscribe(self, request: Request) -> Json:
        self.subscribed_fields = request.arguments["subscribed_fields"].split(",")
        return {"success": True}
