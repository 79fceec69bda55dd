"""The rules of streamed messages."""

import asyncio
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.simulators.room import Room, Shown, Task
from gateway.simulators.simulator import Refusal
from gateway.simulators.teams.drawing import Json, draw_text, size_of
from gateway.simulators.teams.errors import bad_request, error_response, refusal

if TYPE_CHECKING:
    from gateway.simulators.teams.simulator import TeamsSimulator

_COMPLETED = "Content stream is not allowed on an already completed streamed message"
_EXPIRED = "Content stream finished due to exceeded streaming time."
_CANCELED = "Content stream was canceled by user."


@dataclass
class Stream:
    room: Room
    message: Shown
    sequence: int = 0
    last_call: float = -1
    ending: str = ""
    """What a call is told once the stream is over."""

    def end(self, ending: str) -> None:
        if not self.ending:
            self.ending, self.message.streaming, self.message.tasks = ending, False, {}


def _not_allowed(message: str) -> Refusal:
    return refusal(403, "ContentStreamNotAllowed", message)


class Streams:
    def __init__(self, teams: TeamsSimulator) -> None:
        self._teams = teams
        self._streams: dict[str, Stream] = {}
        self._latest: dict[str, Stream] = {}

    def open_in(self, room: Room) -> Stream | None:
        stream = self._latest.get(room.id)
        return stream if stream and not stream.ending else None

    def stop(self, room: Room) -> None:
        stream = self.open_in(room)
        if not stream:
            raise LookupError("nothing is streaming, so there is no stop button")
        stream.end(_CANCELED)

    def replace(self, message: Shown) -> None:
        """An ordinary update or a deletion is the end of a stream."""
        if stream := self._streams.get(message.id):
            stream.end(_COMPLETED)

    def step(self, room: Room, activity: Json, info: Json) -> web.Response:
        kind = info.get("streamType", "streaming")
        final = kind == "final"
        if kind not in ("informative", "streaming", "final"):
            raise bad_request("Unknown streamType")
        if final != (activity["type"] == "message") or final == ("streamSequence" in info):
            raise bad_request("Only the final step is a message, and only it has no sequence")
        if "streamId" not in info:
            return self._start(room, activity, info)
        stream = self._streams.get(info["streamId"])
        if not stream or stream.room is not room:
            raise refusal(404, "ActivityNotFoundInConversation", "The stream does not exist")
        if stream.ending:
            raise _not_allowed(stream.ending)
        if self._teams.quotas and time.monotonic() - stream.last_call < 1:
            if self._teams.hasty_stream_status == 403:
                raise _not_allowed("Content stream is not allowed")
            raise refusal(429, "Throttled", "API calls quota exceeded")
        if not final and info["streamSequence"] <= stream.sequence:
            code = "ContentStreamSequenceOrderPreConditionFailed"
            raise Refusal(code, error_response(202, code, "PreCondition failed"))
        self._show(stream, activity, info)
        if final:
            stream.end(_COMPLETED)
        return web.json_response({}, status=202)

    def _start(self, room: Room, activity: Json, info: Json) -> web.Response:
        teams = self._teams
        if info.get("streamSequence") != 1:
            raise bad_request("A stream starts with streamSequence 1")
        if not teams.streaming or (room.group and not teams.group_streaming) or self.open_in(room):
            raise _not_allowed("Content stream is not allowed")
        stream = Stream(room, Shown(teams.new_id(), None, streaming=True))
        self._show(stream, activity, info)
        room.messages.append(stream.message)
        room.typing_until = 0
        self._streams[stream.message.id] = self._latest[room.id] = stream
        asyncio.get_running_loop().call_later(teams.stream_seconds, stream.end, _EXPIRED)
        return web.json_response({"id": stream.message.id}, status=201)

    def _show(self, stream: Stream, activity: Json, info: Json) -> None:
        message, text = stream.message, activity.get("text", "")
        if not text.strip():
            raise bad_request("Streaming activities should include text")
        if stream.room.group and not activity.get("replyToId"):
            raise _not_allowed("Content stream is not allowed")
        if size_of(activity) > self._teams.max_bytes:
            raise _not_allowed("Message size too large")
        if info.get("streamType") == "informative":
            if len(text.encode()) > 1024:
                raise bad_request("An informative update holds at most 1 KB")
            if not message.body:
                message.tasks = {"status": Task(text, "running")}
        elif text.startswith(message.body):
            draw_text(stream.room, message, activity)
            message.tasks = {}
        else:
            raise _not_allowed(
                "Request streamed content should contain the previously streamed content"
            )
        stream.sequence, stream.last_call = info.get("streamSequence", 0), time.monotonic()
