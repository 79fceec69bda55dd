"""What the workspace keeps beyond what a person sees."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

from aiohttp import web

from gateway.simulators.room import Person, Room, Shown
from gateway.simulators.simulator import Refusal

Json = dict[str, Any]

TEAM = "T0ALDER"
OTHER_TEAM = "T0BIRCH"
BOT_USER = "U0THREADLINE"
BOT_ID = "B0THREADLINE"
SCOPES = (
    *("app_mentions:read", "assistant:write", "chat:write", "files:read", "files:write"),
    *("channels:history", "groups:history", "im:history", "mpim:history", "users:read"),
)


@dataclass(eq=False)
class Thread(Room):
    channel: str = ""
    ts: str = ""
    """Of its root, once that is written."""
    status: str = ""
    """Of the agent's session."""


@dataclass
class Stream:
    started: float
    uses_chunks: bool
    size: int = 0
    """In bytes, with its task cards."""
    stopped_by_user: bool = False


@dataclass
class Post:
    thread: Thread
    shown: Shown
    fields: Json = field(default_factory=dict)
    """As the API lists it."""
    stream: Stream | None = None


@dataclass
class Trigger:
    thread: Thread
    person: Person
    at: float
    used: bool = False
    dialog: Shown | None = None


def team_of(person: Person) -> str:
    return TEAM if person.insider else OTHER_TEAM


def size(text: str) -> int:
    """Slack documents no unit for its limits, so the strictest is taken."""
    return len(text.encode())


def failure(code: str, **more: str) -> web.Response:
    return web.json_response({"ok": False, "error": code, **more})


def throttled(seconds: int) -> web.Response:
    body = {"ok": False, "error": "ratelimited"}
    return web.json_response(body, status=429, headers={"Retry-After": str(seconds)})


def refuse(code: str, **more: str) -> NoReturn:
    raise Refusal(code, failure(code, **more))
