"""The simulated workspace: its switches, people, threads and messages."""

import time

from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Simulator
from gateway.simulators.slack.state import (
    BOT_ID,
    BOT_USER,
    SCOPES,
    TEAM,
    Json,
    Post,
    Thread,
    Trigger,
    refuse,
)


class Workspace(Simulator):
    name = "slack"
    bot_token = "xoxb-simulated"
    app_token = "xapp-simulated"
    signing_secret = "simulated-signing-secret"

    # How the app is set up.
    socket_mode = False
    can_stream = True
    is_agent = True
    """Only an app that is declared as an agent has sessions and a status."""

    # What Slack does not document, or was only reported.
    stream_seconds = 300.0
    stream_bytes = 10_600
    update_markdown_bytes = 4000
    """The documented limit of `markdown_text` is 12,000; that of an update's `text` is 4,000."""
    trigger_seconds = 3.0
    mention_first = False
    """Whether a mention's `app_mention` copy comes before its `message` copy."""
    file_stubs = False
    """Files arrive as ids only, as they may from other workspaces."""
    shows_streaming_state = True
    reduced_history = False
    """One read of 15 messages a minute, as for distributed apps outside the Marketplace."""

    def __init__(self) -> None:
        super().__init__()
        self.scopes = set(SCOPES)
        self.members: dict[str, Person] = {}
        self.threads: dict[tuple[str, str], Thread] = {}
        self.posts: dict[str, Post] = {}
        self.files: dict[str, Upload] = {}
        self.shared: set[str] = set()
        self.tickets: set[str] = set()
        self.triggers: dict[str, Trigger] = {}
        self._last_micros = 0
        self.people = [self.person(name) for name in ("Ilka", "Oren", "Mara")]

    def environment(self) -> dict[str, str]:
        values = {"SLACK_BOT_TOKEN": self.bot_token, "SLACK_API_URL": f"{self.url}/api/"}
        if self.socket_mode:
            return values | {"SLACK_APP_TOKEN": self.app_token}
        return values | {"SLACK_SIGNING_SECRET": self.signing_secret}

    def person(self, name: str) -> Person:
        person = Person(f"U{next(self.serial):08}", name)
        self.members[person.id] = person
        return person

    def room(self, person: Person | None = None, *, group: bool = False) -> Room:
        person = person or (self.people[0] if group else self.person(f"Guest {len(self.rooms)}"))
        channel = f"C{next(self.serial):08}" if group else f"D{person.id[1:]}"
        return self._thread(channel, group, person)

    def beside(self, room: Room) -> Room:
        """Another thread in the same channel or direct chat."""
        return self._thread(self.thread_of(room).channel, room.group, room.person)

    def _thread(self, channel: str, group: bool, person: Person) -> Thread:
        room_id = f"{channel}-{next(self.serial)}" if channel in self.rooms else channel
        thread = self.rooms[room_id] = Thread(room_id, group, person, channel=channel)
        return thread

    def thread_of(self, room: Room) -> Thread:
        if not isinstance(room, Thread):
            raise LookupError("this room is not on Slack")
        return room

    def thread_at(self, channel: str, ts: str | None) -> Thread:
        if channel not in self.rooms:
            refuse("channel_not_found")
        return self.threads.get((channel, ts or "")) or refuse("thread_not_found")

    def own_post(self, arguments: Json, foreign: str) -> Post:
        post = self.posts.get(arguments["ts"])
        if not post or post.thread.channel != arguments["channel"]:
            refuse("message_not_found")
        return refuse(foreign) if post.shown.author else post

    def new_ts(self) -> str:
        self._last_micros = max(self._last_micros + 1, int(time.time() * 1e6))
        return f"{self._last_micros // 10**6}.{self._last_micros % 10**6:06}"

    def draft(self, thread: Thread) -> Post:
        """A message of the bot's, which shows once it is added."""
        fields = {"user": BOT_USER, "bot_id": BOT_ID, "team": TEAM}
        return Post(thread, Shown(self.new_ts(), None), fields)

    def add(self, post: Post) -> None:
        thread, ts = post.thread, post.shown.id
        post.fields |= {"type": "message", "ts": ts}
        if thread.ts:
            post.fields["thread_ts"] = thread.ts
        else:
            thread.ts = ts
            self.threads[thread.channel, ts] = thread
        thread.messages.append(post.shown)
        self.posts[ts] = post

    def keep(self, upload: Upload) -> str:
        file_id = f"F{next(self.serial):08}"
        self.files[file_id] = upload
        return file_id

    def file_fields(self, file_id: str) -> Json:
        file, url = self.files[file_id], f"{self.url}/files/{file_id}"
        described = {"name": file.name, "mimetype": file.mime_type, "size": len(file.data)}
        return {"id": file_id, "url_private": url, "url_private_download": url, **described}
