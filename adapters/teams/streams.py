"""Native streams: status lines first, then text that only grows."""

from contextlib import suppress

from adapters.contract.chat import Frame, Step, Streams
from adapters.contract.errors import StreamClosed
from adapters.payload import Json
from adapters.teams import text
from adapters.teams.connector import Connector, StreamFinished

_STATUS_WORDS = {"running": "Using {}…", "done": "Used {}", "failed": "{} failed"}
# An informative update holds 1 KB, however wide its characters are.
_STATUS_LENGTH = 200


class TeamsStreams(Streams):
    format = text.FORMAT
    # The most that Teams allows, since only a call's failure reveals that Stop was pressed.
    interval = heartbeat = 1
    repeats_text = True
    steps_after_text = False

    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._running: dict[str, Step] = {}
        self._status = "Working…"

    async def open(self, frame: Frame) -> str:
        stream_id = await self._progress(frame, {"streamSequence": 1})
        if not stream_id:
            raise StreamClosed("Teams gave the stream no id")
        return stream_id

    async def update(self, message_id: str, frame: Frame) -> None:
        await self._progress(frame, {"streamId": message_id, "streamSequence": frame.number})

    async def close(self, message_id: str, frame: Frame, tag: str) -> None:
        stream = {"streamId": message_id, "streamType": "final"}
        with suppress(StreamFinished):
            await self._post(text.answer(frame.text), stream)

    async def _progress(self, frame: Frame, stream: Json) -> str:
        if frame.text:
            activity, kind = {"text": frame.text, "textFormat": "markdown"}, "streaming"
        else:
            activity, kind = self._status_line(frame), "informative"
        return await self._post({**activity, "type": "typing"}, {**stream, "streamType": kind})

    def _status_line(self, frame: Frame) -> Json:
        """The newest step that is still running, unless one has just failed."""
        for step in frame.steps:
            if step.status == "running":
                self._running[step.id] = step
            else:
                self._running.pop(step.id, None)
        if frame.steps:
            failed = [step for step in frame.steps if step.status == "failed"]
            step = (failed or list(self._running.values()) or frame.steps)[-1]
            words = _STATUS_WORDS[step.status].format(step.title), step.output or step.details
            self._status = " ".join(" ".join(words).split())[:_STATUS_LENGTH]
        return text.plain(self._status)

    async def _post(self, activity: Json, stream: Json) -> str:
        return await self._connector.post(
            {
                **activity,
                "replyToId": self._connector.address.reply_to,
                "entities": [{"type": "streaminfo", **stream}, *activity.get("entities", ())],
                "channelData": stream,
            }
        )
