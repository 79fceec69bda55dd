"""Gmail for one mailbox, with Google's sign-in and a Pub/Sub push subscription."""

import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import UTC, datetime
from email.message import Message
from email.policy import compat32
from functools import partial
from typing import Any

from aiohttp import web

from gateway.simulators.gmail import letters, oauth, sending
from gateway.simulators.gmail.errors import error, invalid, not_found, refusal
from gateway.simulators.gmail.mailbox import Mail, Mailbox, Thread, encode, readable
from gateway.simulators.gmail.reads import Query, Reads
from gateway.simulators.identity import Issuer
from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Simulator

TOPIC = "projects/simulated/topics/gmail"
PUSH_ACCOUNT = "push@simulated.iam.gserviceaccount.com"
AUDIENCE = "threadline-simulated"

_API = "/gmail/v1/users/me"
_UNITS_A_MINUTE = 6000
_UNITS = {
    "getProfile": 1,
    "history.list": 2,
    "messages.list": 5,
    "messages.get": 20,
    "attachments.get": 20,
    "threads.get": 40,
    "messages.send": 100,
    "watch": 100,
}
_WIRE = compat32.clone(linesep="\r\n", max_line_length=998)

type Handler = Callable[[web.Request], Awaitable[web.Response]]


class GmailSimulator(Simulator):
    name = "gmail"
    has_groups = False

    def __init__(self, address: str = "agent@larch.example") -> None:
        super().__init__()
        self.address = address
        self.mailbox = Mailbox()
        self.reads = Reads(self.mailbox, address)
        self.oauth = oauth.OAuth()
        self.issuer = Issuer()
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Tavi")]
        self.sent: list[Mail] = []
        self.watch_expires = 0.0
        self.pushes = True
        """Without it, `environment` sets up polling alone and `deliver` does nothing."""
        self.replaces_message_id = True
        """Unverified, as are the next two."""
        self.keeps_custom_headers = True
        self.blocks_executables = True
        self._spent: deque[tuple[float, int]] = deque()
        self._units = 0
        self._authorization = ("", 0.0)

    def environment(self) -> dict[str, str]:
        push = {
            "GMAIL_TOPIC": TOPIC,
            "GMAIL_PUSH_SERVICE_ACCOUNT": PUSH_ACCOUNT,
            "GMAIL_PUSH_AUDIENCE": AUDIENCE,
        }
        return {
            "GMAIL_CLIENT_ID": oauth.CLIENT_ID,
            "GMAIL_CLIENT_SECRET": oauth.CLIENT_SECRET,
            "GMAIL_REFRESH_TOKEN": oauth.REFRESH_TOKEN,
            "GMAIL_API_URL": self.url,
            "GMAIL_TOKEN_URL": f"{self.url}/token",
            "GMAIL_CONSENT_URL": f"{self.url}/o/oauth2/v2/auth",
            "GMAIL_KEYS_URL": f"{self.url}/oauth2/v3/certs",
            "GMAIL_ALLOW": "*",
            **(push if self.pushes else {}),
        }

    def person(self, name: str) -> Person:
        local = re.sub(r"[^a-z]", "", name.lower())
        return Person(f"{local}{next(self.serial)}@alder.example", name)

    def room(
        self, person: Person | None = None, *, group: bool = False, subject: str = "A question"
    ) -> Room:
        if group:
            raise LookupError("gmail has no groups")
        room = Room(self.mailbox.new_id(), False, person or self.person("Ilka"))
        self.rooms[room.id] = room
        self.mailbox.threads[room.id] = Thread(room.id, room, subject)
        return room

    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
        mime: Message | None = None,
        headers: Mapping[str, str | list[str] | None] | None = None,
        labels: Sequence[str] = ("INBOX", "UNREAD"),
    ) -> Delivery:
        """`mime` is sent in place of the text. A header of None is left out, and a list repeats."""
        person, thread = person or room.person, self.mailbox.threads[room.id]
        if mime is None:
            mime = letters.typed(text, files, next(reversed(room.answers), None), self.address)
        usual = letters.usual_headers(thread, person, self.address, next(self.serial))
        heading = "".join(
            f"{name}: {value}\r\n"
            for name, values in {**usual, **(headers or {})}.items()
            for value in ([values] if isinstance(values, str) else values or ())
        )
        mail = self.mailbox.add(thread, heading.encode() + mime.as_bytes(policy=_WIRE), labels)
        room.messages.append(shown := Shown(mail.id, person, files=list(files)))
        shown.write(text)
        return self.push()

    def push(self, **data: Any) -> Delivery:
        """A notification of the mailbox's position. Keywords replace its fields."""
        data = {"emailAddress": self.address, "historyId": self.mailbox.history_id, **data}
        message = {
            "data": encode(json.dumps(data).encode()),
            "messageId": str(next(self.serial)),
            "publishTime": _timestamp(time.time()),
        }
        body = {"message": message, "subscription": "projects/simulated/subscriptions/gmail"}
        if time.time() > self._authorization[1]:
            self._authorization = (self.authorization(), time.time() + 60)
        headers = {"Content-Type": "application/json", "Authorization": self._authorization[0]}
        return Delivery(json.dumps(body).encode(), headers)

    def authorization(self, *, expired: bool = False, forged: bool = False, **claims: Any) -> str:
        usual = {
            "iss": "https://accounts.google.com",
            "aud": AUDIENCE,
            "sub": "1001",
            "azp": "1001",
            "email": PUSH_ACCOUNT,
            "email_verified": True,
        }
        return f"Bearer {self.issuer.token(usual | claims, expired=expired, forged=forged)}"

    def forged(self, delivery: Delivery) -> Delivery:
        """Any Google customer can have a valid token for our audience."""
        stranger = self.authorization(email="push@stranger.iam.gserviceaccount.com")
        return Delivery(delivery.body, {**delivery.headers, "Authorization": stranger})

    async def deliver(self, delivery: Delivery) -> Delivery:
        has_lapsed = 0 < self.watch_expires < time.time()
        if has_lapsed or not self.pushes:
            delivery.status = 0
            return delivery
        return await super().deliver(delivery)

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        until = _timestamp(time.time() + fault.seconds + 0.001)
        status, reason, message = {
            "throttle": (
                429,
                "rateLimitExceeded",
                f"User-rate limit exceeded. Retry after {until}",
            ),
            "outage": (500, "backendError", "Backend Error"),
            "revoked": (401, "authError", "Invalid Credentials"),
            "permanent": (400, "invalidArgument", "Invalid To header"),
            "too_long": (413, "uploadTooLarge", "Request Entity Too Large"),
        }[fault.kind]
        return error(status, reason, message)

    def routes(self) -> Sequence[web.RouteDef]:
        method, reads = self._method, self.reads
        attachment = f"{_API}/messages/{{id}}/attachments/{{attachment}}"
        return [
            web.get("/o/oauth2/v2/auth", method("consent", self.oauth.consent)),
            web.post("/token", method("token", self.oauth.token)),
            web.get(
                "/oauth2/v3/certs", method("certs", lambda _: web.json_response(self.issuer.jwks()))
            ),
            web.get(f"{_API}/profile", method("getProfile", reads.profile)),
            web.get(f"{_API}/history", method("history.list", reads.history)),
            web.get(f"{_API}/messages", method("messages.list", reads.messages)),
            web.get(f"{_API}/messages/{{id}}", method("messages.get", reads.message)),
            web.get(attachment, method("attachments.get", reads.attachment)),
            web.get(f"{_API}/threads/{{id}}", method("threads.get", reads.thread)),
            web.post(f"{_API}/watch", method("watch", self._watch)),
            web.post(f"{_API}/messages/send", self._send),
            web.post(f"/upload{_API}/messages/send", self._send),
        ]

    def _method(self, name: str, act: Callable[[Query], web.Response]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            is_json = request.content_type == "application/json"
            body = await (request.json() if is_json else request.post())
            arguments = {**request.query, **request.match_info, **body}
            # The record of calls is shown in the playground, so it holds no credential.
            call = Call(name, arguments if name in _UNITS else {})
            return await self._answer(request, call, partial(act, arguments))

        return handle

    async def _answer(
        self, request: web.Request, call: Call, act: Callable[[], web.Response]
    ) -> web.Response:
        async def guarded() -> web.Response:
            if call.name in _UNITS:
                self.oauth.authorize(request, sending=call.writes)
                self._spend(_UNITS[call.name])
            return act()

        return await self.answer(request, call, guarded)

    def _spend(self, units: int) -> None:
        if not self.quotas:
            return
        now = time.monotonic()
        while self._spent and self._spent[0][0] <= now - 60:
            self._units -= self._spent.popleft()[1]
        if self._units + units > _UNITS_A_MINUTE:
            raise refusal(403, "userRateLimitExceeded", "User Rate Limit Exceeded")
        self._spent.append((now, units))
        self._units += units

    def _watch(self, body: Query) -> web.Response:
        if body.get("topicName") != TOPIC:
            raise refusal(403, "forbidden", "Error sending test message to Cloud PubSub")
        self.watch_expires = time.time() + 7 * 24 * 3600
        expiration = str(int(self.watch_expires * 1000))
        position = str(self.mailbox.history_id)
        return web.json_response({"historyId": position, "expiration": expiration})

    async def _send(self, request: web.Request) -> web.Response:
        submission = await sending.Submission.read(request)
        arguments = {"threadId": submission.thread_id, "bytes": len(submission.raw)}
        call = Call("messages.send", arguments, True, self.rooms.get(submission.thread_id))
        return await self._answer(request, call, partial(self._accept, submission))

    def _accept(self, submission: sending.Submission) -> web.Response:
        if not submission.raw:
            raise invalid("'raw' RFC822 payload message string is required")
        mime = submission.checked(self.blocks_executables)
        thread = self.mailbox.threads.get(submission.thread_id)
        if submission.thread_id and not thread:
            return not_found()
        if self.over_quota("sent", 500 if self.address.endswith("@gmail.com") else 2000, 86400):
            raise refusal(429, "rateLimitExceeded", "User-rate limit exceeded (Mail sending)")
        recipients = sending.recipients(mime)
        if not (thread and sending.belongs(mime, thread)):
            room = self.room(Person(recipients[0], ""), subject=readable(mime["Subject"]))
            thread = self.mailbox.threads[room.id]
        mail = self.mailbox.add(thread, submission.raw, ["SENT"])
        self._rewrite_headers(mail)
        self.sent.append(mail)
        shown = letters.show(mail.id, mime)
        thread.room.messages.append(shown)
        thread.room.pings += [*recipients[1:], *letters.remote_images(shown)]
        return web.json_response({**mail.ids, "labelIds": mail.labels})

    def _rewrite_headers(self, mail: Mail) -> None:
        if self.replaces_message_id or "Message-ID" not in mail.mime:
            del mail.mime["Message-ID"]
            mail.mime["Message-ID"] = f"<CA+{mail.id}@mail.gmail.com>"
        if not self.keeps_custom_headers:
            for name in [name for name in mail.mime if name.lower().startswith("x-")]:
                del mail.mime[name]


def _timestamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"
