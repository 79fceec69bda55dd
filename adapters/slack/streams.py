"""Native streams, with a task card for each tool call."""

from typing import Any

from adapters.contract.chat import Frame, Step, Streams
from adapters.contract.errors import BadMarkup, Permanent, StreamClosed
from adapters.markdown import Format, utf8_size
from adapters.slack.markup import MARKDOWN
from adapters.slack.text import clipped, inert
from adapters.slack.thread import Thread, metadata

# A streamed message is refused from about 10,600 bytes on, with its cards counted.
_TEXT_BYTES = 8000
_CARD_BYTES = 2000
_CARD_OVERHEAD = 40
_FIELD_BYTES = 256
_STATUSES = {"running": "in_progress", "done": "complete", "failed": "error"}

_Chunk = dict[str, str]


class SlackStreams(Streams):
    format = Format(MARKDOWN, _TEXT_BYTES, utf8_size)
    interval = 0.3
    max_age = 240  # Slack ends a stream after about five minutes, however active it is.

    def __init__(self, thread: Thread, recipient: dict[str, str]) -> None:
        self._thread = thread
        self._recipient = recipient
        self._cards = _Cards()

    async def open(self, frame: Frame) -> str:
        self._cards = _Cards()
        try:
            return await self._thread.api.create(
                "chat.startStream",
                channel=self._thread.channel,
                thread_ts=self._thread.ts,
                chunks=self._chunks(frame),
                **self._recipient,
            )
        except (Permanent, BadMarkup) as error:
            raise StreamClosed(str(error)) from None

    async def update(self, message_id: str, frame: Frame) -> None:
        if chunks := self._chunks(frame):
            await self._write("chat.appendStream", message_id, chunks=chunks)

    async def close(self, message_id: str, frame: Frame, tag: str) -> None:
        chunks = self._chunks(frame)
        last = {"chunks": chunks} if chunks else {}
        await self._write("chat.stopStream", message_id, metadata=metadata(tag), **last)

    async def find_open(self, since: float) -> str | None:
        for message in reversed(await self._thread.own_replies(since)):
            if message.get("streaming_state") in ("in_progress", "streaming"):
                return str(message["ts"])
        return None

    async def _write(self, method: str, ts: str, **content: Any) -> None:
        try:
            await self._thread.api.call(method, channel=self._thread.channel, ts=ts, **content)
        except (Permanent, BadMarkup) as error:
            raise StreamClosed(str(error)) from None

    def _chunks(self, frame: Frame) -> list[_Chunk]:
        """Always chunks: a stream may not change between them and `markdown_text`."""
        chunks = [self._cards.chunk(step) for step in frame.steps]
        if frame.added:
            chunks.append({"type": "markdown_text", "text": frame.added})
        return chunks


class _Cards:
    """The task cards of one message, kept within their share of its size."""

    def __init__(self) -> None:
        self._sizes: dict[tuple[str, str], int] = {}

    def chunk(self, step: Step) -> _Chunk:
        title = clipped(inert(step.title), _FIELD_BYTES)
        # Steps for which there is no more room take turns on one last card.
        has_card = self._fits(step.id, "title", utf8_size(title) + _CARD_OVERHEAD)
        card = {
            "type": "task_update",
            "id": clipped(step.id, _FIELD_BYTES) if has_card else "further-steps",
            "title": title,
            "status": _STATUSES[step.status],
        }
        for name, value in (("details", step.details), ("output", step.output)):
            shown = clipped(inert(value), _FIELD_BYTES)
            if shown and has_card and self._fits(step.id, name, utf8_size(shown)):
                card[name] = shown
        return card

    def _fits(self, step_id: str, field: str, size: int) -> bool:
        """Take the room once, however often a refused call is repeated."""
        if (step_id, field) not in self._sizes:
            if sum(self._sizes.values()) + size > _CARD_BYTES:
                return False
            self._sizes[step_id, field] = size
        return True
