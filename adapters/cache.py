"""What a platform has told of people, kept for a while so that it is not asked each time."""

import time

_MAX_ENTRIES = 10_000


class Cache[T]:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[str, tuple[float, T]] = {}

    def get(self, key: str) -> T | None:
        entry = self._entries.get(key)
        return entry[1] if entry and time.monotonic() < entry[0] else None

    def put(self, key: str, value: T) -> None:
        self._entries[key] = time.monotonic() + self._seconds, value
        if len(self._entries) > _MAX_ENTRIES:
            del self._entries[next(iter(self._entries))]
