"""The waits between the attempts at anything that may be down."""

import random
from collections.abc import Iterator


def backoff(longest: float = 10) -> Iterator[float]:
    """Doubling from half a second, and scattered so that callers do not return all at once."""
    seconds = 0.5
    while True:
        yield seconds * random.uniform(0.75, 1)
        seconds = min(seconds * 2, longest)
