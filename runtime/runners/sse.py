"""Server-sent events, by the HTML standard, in time linear in the length of the stream."""

from codecs import BOM_UTF8

from runtime.errors import Failure, RunFailure


class SseParser:
    """Gives the data of each event. No protocol here needs an event's name or id."""

    def __init__(self, event_bytes: int) -> None:
        self._event_bytes = event_bytes
        self._line = bytearray()
        self._data: list[bytes] = []
        self._data_size = 0
        self._after_return = False
        self._first_line = True

    def feed(self, chunk: bytes) -> list[bytes]:
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = chunk.split(b"\n")
        rest = lines.pop()
        if lines and self._line:
            lines[0], self._line = b"".join([self._line, lines[0]]), bytearray()
        if lines and self._first_line:
            lines[0], self._first_line = lines[0].removeprefix(BOM_UTF8), False
        events = []
        for line in lines:
            if line.startswith(b"data:") or line == b"data":
                self._data.append(line[6:] if line.startswith(b"data: ") else line[5:])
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
