"""Teams as its people use it. What they do becomes signed activities."""

import html
import json
import time
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from aiohttp import web

from gateway.simulators import cards
from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Simulator
from gateway.simulators.teams.connector import Connector
from gateway.simulators.teams.drawing import CONSENT, Json
from gateway.simulators.teams.errors import error_response
from gateway.simulators.teams.files import Files
from gateway.simulators.teams.login import APP_ID, APP_PASSWORD, SHARED_AUTHORITY, TENANT, Login
from gateway.simulators.teams.streams import Streams

BOT = {"id": f"28:{APP_ID}", "name": "Threadline"}
TEAM = "19:team@thread.tacv2"
_OTHER_TENANT = "0b5c0e00-0000-4000-8000-000000000000"
_FAULTS = {
    "throttle": (429, "Throttled", "API calls quota exceeded"),
    "outage": (502, "ServiceError", "Bad gateway"),
    "revoked": (401, "BotNotRegistered", "No registration found for this bot."),
    "permanent": (403, "BotNotInConversationRoster", "The bot is not part of the conversation."),
    "too_long": (413, "MessageSizeTooBig", "Message size too large."),
}


class TeamsSimulator(Simulator):
    name = "teams"

    # What differs between tenants, or between editions of Microsoft's documentation.
    single_tenant = True
    streaming = True
    group_streaming = False
    stream_seconds = 120.0
    hasty_stream_status = 429
    """For a stream call within a second of the last: 429 or 403."""
    max_bytes = 100_000
    edits_count = True
    """Edits count against a conversation's quota."""
    hears_everything = True
    """The app may read the group messages that do not mention it."""
    targeted_messages = True
    submits_by_invoke = False
    """A card's button arrives as Action.Execute does, in place of a message."""
    accepts_files = True
    """People allow a file as soon as it is offered."""

    def __init__(self) -> None:
        super().__init__()
        self.login = Login(self)
        self.files = Files(self)
        self.streams = Streams(self)
        self.members: dict[str, Person] = {}
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Maren")]
        self._first_id = int(time.time() * 1000)

    @property
    def service_url(self) -> str:
        return f"{self.url}/amer/{TENANT}/"

    def routes(self) -> Sequence[web.RouteDef]:
        return [*Connector(self).routes(), *self.login.routes(), *self.files.routes()]

    def environment(self) -> dict[str, str]:
        authority = TENANT if self.single_tenant else SHARED_AUTHORITY
        return {
            "TEAMS_APP_ID": APP_ID,
            "TEAMS_APP_PASSWORD": APP_PASSWORD,
            "TEAMS_TENANT_ID": TENANT,
            "TEAMS_OPENID_URL": f"{self.url}/v1/.well-known/openidconfiguration",
            "TEAMS_TOKEN_URL": f"{self.url}/{authority}/oauth2/v2.0/token",
        }

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        return error_response(
            *_FAULTS[fault.kind], fault.seconds if fault.kind == "throttle" else 0
        )

    def new_id(self) -> str:
        return str(self._first_id + next(self.serial))

    def person(self, name: str) -> Person:
        return Person(str(uuid.UUID(int=next(self.serial), version=4)), name)

    def account(self, person: Person) -> Json:
        if person.is_bot:
            return {"id": f"28:{person.id}", "name": person.name, "role": "bot"}
        self.members[f"29:{person.id}"] = person
        return {"id": f"29:{person.id}", "name": person.name, "aadObjectId": person.id}

    def room(self, person: Person | None = None, *, group: bool = False) -> Room:
        """A group is a thread in a channel of its own."""
        if group:
            return self.thread(f"19:{self.new_id()}@thread.tacv2", person)
        return self._add(Room(f"a:1{self.new_id()}", False, person or self.person("Ilka")))

    def thread(self, channel: str, person: Person | None = None) -> Room:
        return self._add(
            Room(f"{channel};messageid={self.new_id()}", True, person or self.people[0])
        )

    def group_chat(self) -> Room:
        return self._add(Room(f"19:{self.new_id()}@thread.v2", True, self.people[0]))

    def _add(self, room: Room) -> Room:
        self.rooms[room.id] = room
        return room

    def activity(self, room: Room, person: Person | None = None, **fields: object) -> Json:
        """A message activity, unless `fields` make it another kind."""
        person = person or room.person
        tenant = TENANT if person.insider else _OTHER_TENANT
        conversation: Json = {"id": room.id, "conversationType": "personal", "tenantId": tenant}
        channel_data = {"tenant": {"id": tenant}}
        channel, in_thread, _ = room.id.partition(";")
        if room.group:
            scope = "channel" if in_thread else "groupChat"
            conversation |= {"conversationType": scope, "isGroup": True}
        if in_thread:
            channel_data |= {"channel": {"id": channel}, "team": {"id": TEAM}}
        return {
            "type": "message",
            "id": self.new_id(),
            "timestamp": f"{datetime.fromtimestamp(time.time(), UTC):%Y-%m-%dT%H:%M:%S.%f}9Z",
            "channelId": "msteams",
            "serviceUrl": self.service_url,
            "from": self.account(person),
            "recipient": dict(BOT),
            "conversation": conversation,
            "channelData": channel_data,
            **fields,
        }

    def signed(self, activity: object, token: str | None = None) -> Delivery:
        authorization = f"Bearer {token or self.login.webhook_token()}"
        headers = {"Authorization": authorization, "Content-Type": "application/json"}
        return Delivery(json.dumps(activity).encode(), headers)

    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
        targeted: bool = False,
    ) -> Delivery:
        """A `targeted` message is seen by the bot alone."""
        person = person or room.person
        attachments = [self.files.attachment(room, file) for file in files]
        attachments.append({"contentType": "text/html", "content": f"<p>{html.escape(text)}</p>"})
        activity = self.activity(room, person, textFormat="plain", attachments=attachments)
        message = Shown(activity["id"], person, files=list(files))
        message.write(text)
        room.messages.append(message)
        if targeted:
            activity["recipient"]["isTargeted"], message.only_for = True, person
        elif room.group and mention:
            tag = f"<at>{BOT['name']}</at>"
            activity["entities"] = [{"type": "mention", "mentioned": BOT, "text": tag}]
            text = f"{tag} {text}"
        elif room.group and not self.hears_everything:
            return Delivery(b"", {})
        return self.signed(activity | ({"text": text} if text else {}))

    async def deliver(self, delivery: Delivery) -> Delivery:
        """One without headers is a message that Teams keeps from the bot."""
        return await super().deliver(delivery) if delivery.headers else delivery

    def forged(self, delivery: Delivery) -> Delivery:
        token = self.login.issuer.token(self.login.claims(), forged=True)
        return Delivery(delivery.body, delivery.headers | {"Authorization": f"Bearer {token}"})

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: Mapping[str, str | list[str]] | None = None,
    ) -> Delivery:
        activity = self.activity(room, person, id=f"f:{uuid.uuid4()}", replyToId=message.id)
        source: Json = message.button(label).data
        if source.get("contentType") == CONSENT:
            value = self._consent(source, "accept" if label == "Allow" else "decline")
            activity |= {"type": "invoke", "name": "fileConsent/invoke", "value": value}
        elif self.submits_by_invoke:
            action = {"type": "Action.Execute", "data": cards.submission(message, label, values)}
            activity |= {
                "type": "invoke",
                "name": "adaptiveCard/action",
                "value": {"action": action},
            }
        else:
            activity["value"] = cards.submission(message, label, values)
        return await self.deliver(self.signed(activity))

    def _consent(self, card: Json, action: str) -> Json:
        context = card["content"].get(f"{action}Context")
        value = {"type": "fileUpload", "action": action, "context": context}
        return value | ({"uploadInfo": self.files.upload_info(card)} if action == "accept" else {})

    def shows_stop(self, room: Room) -> bool:
        return bool(self.streams.open_in(room))

    async def press_stop(self, room: Room, person: Person | None = None) -> None:
        """The bot is not told: its next stream call fails."""
        self.streams.stop(room)
