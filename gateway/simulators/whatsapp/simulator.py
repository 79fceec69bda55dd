import base64
import hashlib
import re
import time
from collections.abc import Sequence

from aiohttp import web

from gateway.simulators.meta.graph import Endpoints, Handler, Json, Request, error, require
from gateway.simulators.meta.simulator import MetaSimulator
from gateway.simulators.room import Person, Room, Shown, ShownButton, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Refusal
from gateway.simulators.whatsapp import interactive
from gateway.simulators.whatsapp.business import Business
from gateway.simulators.whatsapp.display import whatsapp_html
from gateway.simulators.whatsapp.media import Media, kind_of

_PAIR_BURST, _PAIR_SECONDS = 45, 6
_PAIR_LIMIT = "Business Account, Consumer Account pair rate limit hit"


class WhatsappSimulator(MetaSimulator):
    name = "whatsapp"
    webhook_object = "whatsapp_business_account"
    bad_token_status = 401

    def __init__(self) -> None:
        self.phones: dict[str, str] = {}
        """By user id. Remove one for a person who has taken a username."""
        self._owners: dict[str, str] = {}
        super().__init__()
        self.app.permissions = ["whatsapp_business_messaging", "whatsapp_business_management"]
        self.business = Business(self.app, self.handshake)
        self.media = Media(self.serial)
        self.templates = {("follow_up", "en_US"): "We have an answer for you. Reply to get it."}
        self.refuses_late_at_once = False
        """Unverified: a closed window is told in the response, or only by a `failed` status."""
        self.typing_renews = True
        """Unverified: whether repeating the typing sign extends it."""
        self.failures: list[int] = []
        """Codes with which the next accepted sends will fail."""
        self._inbound: dict[str, Room] = {}
        self._pair_free_at: dict[str, float] = {}

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "WHATSAPP_PHONE_NUMBER_ID": self.business.number_id,
            "WHATSAPP_BUSINESS_ACCOUNT_ID": self.business.id,
        }

    def endpoints(self) -> Endpoints:
        return {
            **self.app.endpoints(),
            **self.business.endpoints(),
            ("POST", f"{self.business.number_id}/messages"): self._messages,
            ("POST", f"{self.business.number_id}/media"): self.media.upload,
        }

    def node(self, path: str) -> Handler | None:
        async def describe(request: Request) -> Json:
            return self.media.describe(path, self.url)

        return describe if path in self.media.files else None

    async def serve_file(self, request: web.Request) -> web.Response:
        self.authorize(request)
        return self.media.serve(request)

    def person(self, name: str) -> Person:
        number = next(self.serial)
        person, phone = Person(f"US.{13_490_000_000 + number}", name), str(15_550_100_000 + number)
        self.phones[person.id], self._owners[phone] = phone, person.id
        return person

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        return {
            "throttle": error(131056, _PAIR_LIMIT),
            "outage": error(131000, "Something went wrong", status=500),
            "revoked": self.bad_token(),
            "permanent": error(131026, "Message undeliverable"),
            "too_long": error(100, "Param text['body'] must be at most 4096 characters long."),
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
        """Each file is a message of its own, and the first that can have a caption has the text."""
        room, messages = self.room(person or room.person), []
        for file in files:
            kind = kind_of(file)
            digest = base64.b64encode(hashlib.sha256(file.data).digest()).decode()
            media = {"id": self.media.add(file), "mime_type": file.mime_type, "sha256": digest}
            if kind == "document":
                media["filename"] = file.name
            if text and kind != "audio":
                media["caption"], text = text, ""
            messages.append(self.message(room, kind, media, media.get("caption", ""), [file]))
        if text or not files:
            messages.append(self.message(room, "text", {"body": text}, text))
        return self.batch(self.entry(messages=messages, contacts=[self.contact(room)]))

    def message(
        self, room: Room, kind: str, content: object, text: str = "", files: Sequence[Upload] = ()
    ) -> Json:
        """Show a person's message of any type, and return its item for an `entry`."""
        shown = Shown(self._wamid(), room.person, display=whatsapp_html, files=list(files))
        self.heard(room, shown, text)
        self._inbound[shown.id] = room
        phone = {"from": self.phones[room.id]} if room.id in self.phones else {}
        sent = {"id": shown.id, "from_user_id": room.id, "timestamp": str(int(time.time()))}
        return {**phone, **sent, "type": kind, kind: content}

    def contact(self, room: Room) -> Json:
        phone = {"wa_id": self.phones[room.id]} if room.id in self.phones else {}
        return {"profile": {"name": room.person.name}, "user_id": room.id, **phone}

    def entry(self, **lists: object) -> Json:
        metadata = {
            "phone_number_id": self.business.number_id,
            "display_phone_number": self.business.display_number,
        }
        value = {"messaging_product": "whatsapp", "metadata": metadata, **lists}
        return {"id": self.business.id, "changes": [{"field": "messages", "value": value}]}

    def tap(self, room: Room, message: Shown, button: ShownButton) -> Delivery:
        tapped = self.message(room, "interactive", button.data, button.label)
        tapped["context"] = {"from": self.business.display_number, "id": message.id}
        return self.batch(self.entry(messages=[tapped], contacts=[self.contact(room)]))

    def addressee(self, arguments: Json) -> tuple[Room | None, bool]:
        if "status" in arguments:
            return self._inbound.get(str(arguments.get("message_id"))), True
        if "to" in arguments:
            return self.rooms.get(self._owners.get(str(arguments["to"]).lstrip("+"), "")), False
        return self.rooms.get(str(arguments.get("recipient"))), False

    def _wamid(self) -> str:
        return f"wamid.HBg{next(self.serial)}=="

    async def _messages(self, request: Request) -> Json:
        room, given = request.room, request.arguments
        require(given["messaging_product"] == "whatsapp", "Invalid messaging_product")
        if not room:
            raise Refusal("unknown recipient", error(131009, "Parameter value is not valid"))
        if "status" in given:
            require(given["status"] == "read", "Invalid status")
            if given.get("typing_indicator") == {"type": "text"} and (
                self.typing_renews or not room.typing
            ):
                room.typing_until = time.time() + 25
            return {"success": True}
        require(len(given.get("biz_opaque_callback_data", "")) <= 512, "Invalid callback data")
        shown = self._draw(given)
        require(not self.over_quota("number", 80, 1), "Rate limit hit", 130429)
        require(self._pair_allows(room), _PAIR_LIMIT, 131056)
        late = given["type"] != "template" and not self.window_open(room)
        require(not (late and self.refuses_late_at_once), "Re-engagement message", 131047)
        failure = 131047 if late else self.failures.pop(0) if self.failures else None
        if not failure:
            room.messages.append(shown)
            room.typing_until = 0
            if given["type"] == "text" and given["text"].get("preview_url"):
                room.pings += re.findall(r"https?://\S+", shown.body)[:1]
        self._report_statuses(room, shown.id, given.get("biz_opaque_callback_data"), failure)
        contact = {"input": given.get("to") or given["recipient"], "user_id": room.id}
        sent = {"contacts": [contact], "messages": [{"id": shown.id}]}
        return {"messaging_product": "whatsapp", **sent}

    def _draw(self, given: Json) -> Shown:
        kind = given["type"]
        content, shown = given[kind], Shown(self._wamid(), None, display=whatsapp_html)
        if kind == "text":
            body = self.require_text(content["body"], "text['body']", 4096)
        elif kind == "interactive":
            body, shown.buttons = interactive.draw(content, self.require_text)
        elif kind == "template":
            body = self.templates.get((content["name"], content["language"]["code"]), "")
            require(body, "Template name does not exist in the translation", 132001)
        else:
            shown.files = [self.media.attached(kind, content)]
            body = content.get("caption") and self.require_text(content["caption"], "caption", 1024)
        shown.write(body or "")
        return shown

    def _pair_allows(self, room: Room) -> bool:
        """Each message costs six seconds, which a burst may borrow from the future."""
        now = time.monotonic()
        free_at = max(self._pair_free_at.get(room.id, now), now) + _PAIR_SECONDS
        if self.quotas and free_at - now > _PAIR_BURST * _PAIR_SECONDS + 1e-3:
            return False
        self._pair_free_at[room.id] = free_at
        return True

    def _report_statuses(self, room: Room, wamid: str, tag: str | None, code: int | None) -> None:
        status: Json = {"id": wamid, "timestamp": str(int(time.time()))}
        status["recipient_id"] = self.phones.get(room.id, room.id)
        if tag:
            status["biz_opaque_callback_data"] = tag
        if code:
            status["errors"] = [{"code": code, "title": "Message failed to send"}]
        steps = ("failed",) if code else ("sent", "delivered", "read")
        self.report(*(self.batch(self.entry(statuses=[status | {"status": s}])) for s in steps))
