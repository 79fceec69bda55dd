"""What Webex keeps, and how its API words ids, times and errors."""

import base64
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from gateway.simulators.room import Room, Shown, Upload
from gateway.simulators.simulator import Refusal

Json = dict[str, Any]


@dataclass
class Post:
    room: Room
    shown: Shown
    wire: Json
    """As `GET /messages/{id}` gives it."""


@dataclass
class StoredFile:
    upload: Upload
    scanned_at: float
    verdict: str
    """`clean`, `infected` or `unscannable`."""


@dataclass
class Space:
    room: Room
    last_activity: str
    posts: list[Post] = field(default_factory=list)
    thread: str = ""
    """In a group, the message under which people write."""

    @property
    def type(self) -> str:
        return "group" if self.room.group else "direct"


def new_id(kind: str, name: str = "", cluster: str = "us") -> str:
    address = f"ciscospark://{cluster}/{kind}/{name or uuid.uuid4()}"
    return base64.urlsafe_b64encode(address.encode()).decode().rstrip("=")


def stamp(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def error(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    body = {
        "message": message,
        "errors": [{"description": message}],
        "trackingId": f"ROUTER_{uuid.uuid4()}",
    }
    return web.json_response(body, status=status, headers=headers)


def require(condition: object, message: str, status: int = 400) -> None:
    if not condition:
        raise Refusal(message, error(status, message))


def not_found() -> Refusal:
    message = "The requested resource could not be found."
    return Refusal(message, error(404, message))


def page(request: web.Request, items: list[Json], size: int) -> web.Response:
    start = int(request.query.get("cursor", 0))
    end = start + min(size, int(request.query.get("max", 50)))
    following = {"Link": f'<{request.url.update_query(cursor=end)}>; rel="next"'}
    headers = following if end < len(items) else None
    return web.json_response({"items": items[start:end]}, headers=headers)
