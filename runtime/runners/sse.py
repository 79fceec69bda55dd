"""Server-sent events, by the HTML standard, in time linear in the length of the stream."""

from codecs import BOM_UTF8

from runtime.errors import Failure, RunFailure


class SseParser:
    """Gives the data of each event. No protocol here needs an event's name or id."""

    def __init__(self, event_bytes: int) -> None:
        self._event_bytes = event_bytes
        self._line = bytearray()
        self._data: list[bytes | memoryview] = []
        self._data_size = 0
        self._after_return = False
        self._first_line = True

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # A line that spans chunks can hold a file, and as a view it is copied only once.
        lines: list[bytes | memoryview] = [*chunk.split(b"\n")]
        rest = lines.pop()
        if lines and self._line:
            self._line += lines[0]
            lines[0], self._line = memoryview(self._line), bytearray()
        if lines and self._first_line:
            self._first_line = False
            if lines[0][:3] == BOM_UTF8:
                lines[0] = lines[0][3:]
        events = []
        for line in lines:
            if (start := line[:6]) == b"data: " or start[:5] in (b"data:", b"data"):
                self._data.append(line[6:] if start == b"data: " else line[5:])
                self._data_size += len(line)
            elif not line and self._data:
                if self._data_size > self._event_bytes:
                    break
                events.append(b"\n".join(self._data))
                self._data, self._data_size = [], 0
        self._line += rest
        return events

    def check_size(self) -> None:
        """Apart from `feed`, so that the events before an oversized one are not lost."""
        if self._data_size + len(self._line) > self._event_bytes:
            raise RunFailure(Failure.TOO_LARGE, f"an event passed {self._event_bytes} bytes")
