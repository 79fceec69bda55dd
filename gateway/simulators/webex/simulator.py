"""People, rooms and what they do; the API that the bot calls is in `api`."""

import base64
import html
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aiohttp import web

from gateway.simulators.cards import submission
from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Call, Delivery, Fault, Simulator
from gateway.simulators.webex.api import BAD_TOKEN, Api, too_many_requests
from gateway.simulators.webex.messages import TOO_LONG
from gateway.simulators.webex.records import Json, Post, Space, StoredFile, error, new_id, stamp
from gateway.simulators.webex.webhooks import Webhooks

_IN_WEBHOOKS = ("id", "roomId", "roomType", "parentId", "personId", "personEmail", "created")


@dataclass
class _Event(Delivery):
    resource: str = "messages"
    reaches_bot: bool = True


class WebexSimulator(Simulator):
    name = "webex"
    token = "simulated-webex-token"
    secret = "simulated-webex-secret"
    page_size = 50
    scan_seconds = 0.0
    """How long each new file is scanned for malware."""
    scan_verdict = "clean"
    """Or `infected`, or `unscannable`."""

    # Facts that Cisco's documents leave open.
    newer_signature = True
    """`X-Webex-Signature` comes beside `X-Spark-Signature`."""
    cards_editable = True
    echoes = True
    """The bot's own posts come back as webhooks."""
    echoes_edits = False
    lists_own_posts = False
    """In a group, `mentionedPeople=me` lists the bot's own posts too."""
    mention_id: str | None = "id"
    """What the mention's tag holds: `id` or `uuid`. With None, messages have no `html`."""
    all_reaches_bots = False

    def __init__(self) -> None:
        super().__init__()
        self.bot: Json = {
            "id": new_id("PEOPLE"),
            "displayName": "Threadline Agent",
            "emails": ["threadline@webex.bot"],
            "orgId": new_id("ORGANIZATION"),
            "type": "bot",
        }
        self.directory: dict[str, Json] = {}
        self.spaces: dict[str, Space] = {}
        self.posts: dict[str, Post] = {}
        self.actions: dict[str, Json] = {}
        self.files: dict[str, StoredFile] = {}
        self.webhooks = Webhooks(self)
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Maren")]

    def routes(self) -> Sequence[web.RouteDef]:
        return Api(self).routes()

    def environment(self) -> dict[str, str]:
        return {
            "WEBEX_BOT_TOKEN": self.token,
            "WEBEX_WEBHOOK_SECRET": self.secret,
            "WEBEX_API_URL": f"{self.url}/v1/",
        }

    def fault_response(self, fault: Fault, call: Call) -> web.Response:
        match fault.kind:
            case "throttle":
                return too_many_requests(fault.seconds)
            case "revoked":
                return error(401, BAD_TOKEN)
            case "permanent":
                return error(404, "Could not find a room with provided ID.")
            case "too_long":
                return error(400, TOO_LONG)
        return error(502, "Bad gateway.")

    def person(self, name: str, *, insider: bool = True, is_bot: bool = False) -> Person:
        person = Person(new_id("PEOPLE"), name, insider, is_bot)
        domain = "webex.bot" if is_bot else "alder.example" if insider else "larch.example"
        self.directory[person.id] = {
            "id": person.id,
            "displayName": name,
            "emails": [f"{''.join(name.lower().split())}{next(self.serial)}@{domain}"],
            "orgId": self.bot["orgId"] if insider else new_id("ORGANIZATION"),
            "type": "bot" if is_bot else "person",
        }
        return person

    def room(self, person: Person | None = None, *, group: bool = False) -> Room:
        person = person or (self.people[0] if group else self.person("Ilka"))
        room = Room(new_id("ROOM", cluster="urn:TEAM:eu-central-1_k"), group, person)
        self.rooms[room.id] = room
        self.spaces[room.id] = Space(room, stamp(time.time()))
        return room

    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
        parent: str | None = None,
    ) -> Delivery:
        """`{bot}` in the text places the mention. A `parent` of "" starts another thread."""
        space, person = self.spaces[room.id], person or room.person
        if person.id not in self.directory:
            made = self.person(person.name, insider=person.insider, is_bot=person.is_bot)
            self.directory[person.id] = self.directory.pop(made.id) | {"id": person.id}
        content: Json = {"text": text} if text else {}
        if room.group and mention:
            content = self._mentioning(text if "{bot}" in text else f"{{bot}} {text}".strip())
        if room.group and text.startswith("@all "):
            content["mentionedGroups"] = ["all"]
        shown = Shown(new_id("MESSAGE"), person, files=list(files))
        shown.write(content.get("text", ""))
        post = self.keep(space, shown, content, space.thread if parent is None else parent)
        if room.group:
            space.thread = space.thread or post.wire.get("parentId", shown.id)
        return self._event("messages", "created", post.wire, self.reaches_bot(post))

    def forged(self, delivery: Delivery) -> Delivery:
        return self.webhooks.sign(delivery.body, "a guess")

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: Mapping[str, str | list[str]] | None = None,
    ) -> Delivery:
        return await self.submit(room, message, submission(message, label, values), person)

    async def submit(
        self, room: Room, message: Shown, inputs: Json, person: Person | None = None
    ) -> Delivery:
        """Any member can submit any inputs through the API."""
        action: Json = {
            "id": new_id("ATTACHMENT_ACTION"),
            "type": "submit",
            "messageId": message.id,
            "personId": (person or room.person).id,
            "roomId": room.id,
            "created": stamp(time.time()),
            "inputs": inputs,
        }
        self.actions[action["id"]] = action
        return await self.deliver(self._event("attachmentActions", "created", action))

    async def deliver(self, delivery: Delivery) -> Delivery:
        if isinstance(delivery, _Event) and not delivery.reaches_bot:
            # Webex makes no call, and none is owed.
            delivery.status = 200
        elif isinstance(delivery, _Event) and self.webhooks.is_disabled(delivery.resource):
            delivery.status = 0
        else:
            await super().deliver(delivery)
        return delivery

    def keep(self, space: Space, shown: Shown, content: Json, parent: str | None) -> Post:
        author = self.directory[shown.author.id] if shown.author else self.bot
        space.last_activity = stamp(time.time())
        wire = content | {
            "id": shown.id,
            "roomId": space.room.id,
            "roomType": space.type,
            "personId": author["id"],
            "personEmail": author["emails"][0],
            "created": space.last_activity,
        }
        if parent:
            wire["parentId"] = parent
        if shown.files:
            wire["files"] = [self._store(upload) for upload in shown.files]
        self.posts[shown.id] = post = Post(space.room, shown, wire)
        space.posts.append(post)
        space.room.messages.append(shown)
        return post

    def remove(self, message: Shown) -> None:
        post = self.posts.pop(message.id)
        self.spaces[post.room.id].posts.remove(post)
        post.room.messages.remove(message)
        post.room.deleted += 1

    def reaches_bot(self, post: Post) -> bool:
        return (
            not post.room.group
            or self.bot["id"] in post.wire.get("mentionedPeople", ())
            or (self.all_reaches_bots and "mentionedGroups" in post.wire)
        )

    def echo(self, event: str, post: Post) -> None:
        if self.webhook_url:
            self.in_background(self.deliver(self._event("messages", event, post.wire)))

    def _event(self, resource: str, event: str, record: Json, reaches_bot: bool = True) -> _Event:
        data = {name: record[name] for name in (*_IN_WEBHOOKS, "messageId") if name in record}
        signed = self.webhooks.event(resource, event, data)
        return _Event(signed.body, signed.headers, resource=resource, reaches_bot=reaches_bot)

    def _mentioning(self, text: str) -> Json:
        label, named = self.bot["displayName"].split()[0], self.bot["id"]
        content = {"text": text.replace("{bot}", label, 1), "mentionedPeople": [named]}
        if self.mention_id == "uuid":
            named = base64.urlsafe_b64decode(named + "==").decode().rpartition("/")[2]
        if self.mention_id:
            attributes = f'data-object-type="person" data-object-id="{named}"'
            tag = f"<spark-mention {attributes}>{html.escape(label)}</spark-mention>"
            content["html"] = f"<p>{html.escape(text).replace('{bot}', tag, 1)}</p>"
        return content

    def _store(self, upload: Upload) -> str:
        file_id = new_id("CONTENT")
        self.files[file_id] = StoredFile(upload, time.time() + self.scan_seconds, self.scan_verdict)
        return f"{self.url}/v1/contents/{file_id}"
