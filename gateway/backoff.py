"""The waits between the attempts at anything that may be down."""

import random
from collections.abc import Iterator

# A call that a platform has not taken in this time makes its job a dead letter.
PATIENCE_SECONDS = 24 * 3600
# Faults on one call, while the platform answers others, before the call itself is to blame.
MAX_FAULTS = 30
# The same for a call that only tidies up, and must not keep people waiting.
FEW_FAULTS = 3


def backoff(longest: float = 10) -> Iterator[float]:
    """Doubling from half a second, and scattered so that callers do not return all at once."""
    seconds = 0.5
    while True:
        yield seconds * random.uniform(0.75, 1)
        seconds = min(seconds * 2, longest)
