"""In a crowded process, read an agent's words once for each update instead of one by one.

Waking up for a word costs several times more than handling it. So between two updates the kernel
is asked to keep a trickle to itself. It still hands over at once a connection's end, or a flood.
"""

import asyncio
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import ClassVar

from runtime.messages import Json

CROWD = 32
"""From so many open streams on, a process is crowded."""
_FLOOD_BYTES = 16_384
# What is held may be a tool call, which must be seen soon even if the platform stalls.
_LONGEST_SECONDS = 1


class Tap:
    """The connections from which one answer flows."""

    _open: ClassVar[int] = 0

    def __init__(self) -> None:
        self._sockets: list[socket.socket] = []
        self._timer: asyncio.TimerHandle | None = None

    @classmethod
    def is_crowded(cls) -> bool:
        return cls._open >= CROWD

    @contextmanager
    def fed_by(self, connection: socket.socket) -> Iterator[None]:
        self._sockets.append(connection)
        Tap._open += 1
        try:
            yield
        finally:
            Tap._open -= 1
            self._sockets.remove(connection)
            _wake_at(1, [connection])  # It may go back to the pool.

    def hold(self) -> None:
        """Nothing more is wanted until `release`."""
        # Only Linux is known to report the bytes that wait as soon as the mark is lowered.
        if self.is_crowded() and self._sockets and not self._timer and sys.platform == "linux":
            self._timer = asyncio.get_running_loop().call_later(_LONGEST_SECONDS, self.release)
            _wake_at(_FLOOD_BYTES, self._sockets)

    def release(self) -> bool:
        """Whether it was held. If so, what has gathered comes in the event loop's next round."""
        if not self._timer:
            return False
        self._timer.cancel()
        self._timer = None
        _wake_at(1, self._sockets)
        return True


def _wake_at(size: int, connections: list[socket.socket]) -> None:
    for connection in connections:
        with suppress(OSError, ValueError):  # It has just been closed.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, size)


def joined(batch: list[Json]) -> list[Json]:
    """With each stretch of a message's text as one event, for a reader that only appends it."""
    events: list[Json] = []
    message_id = None
    for event in batch:
        if event.get("type") != "TEXT_MESSAGE_CONTENT" or type(event.get("delta")) is not str:
            message_id = None
        elif message_id and event.get("messageId") == message_id:
            events[-1]["delta"] += event["delta"]
            continue
        else:
            message_id = event.get("messageId")
        events.append(event)
    return events


current_tap: ContextVar[Tap | None] = ContextVar("current_tap", default=None)
"""Set by a reader that looks at its run's text only now and then."""
