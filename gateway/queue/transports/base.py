"""What a broker must offer. Its messages only name a lane: the work itself is in the store."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Sequence

from gateway.errors import OperatorError
from gateway.store.addresses import Address

VARIABLE = "THREADLINE_QUEUE_URL"
# Even just before it would have been extended, a claim outlasts the dead node's lease.
CLAIM_SECONDS = 18
EXTEND_SECONDS = 5
BATCH = 10


class Delivery(ABC):
    """A message that is this node's for `CLAIM_SECONDS`, and after that is delivered again."""

    lane: str

    @abstractmethod
    async def extend(self) -> None: ...

    @abstractmethod
    async def acknowledge(self) -> None: ...

    @abstractmethod
    async def release(self) -> None:
        """Have it delivered again now."""


class Transport(ABC):
    """Any exception from these means that the broker is away."""

    name: str

    @abstractmethod
    async def prepare(self) -> None:
        """Connect, create what is missing, and hear from the broker. Called every few seconds."""

    @abstractmethod
    async def publish(self, lane: str) -> None:
        """Returns once the broker has the message."""

    @abstractmethod
    def receive(self) -> AsyncGenerator[Sequence[Delivery]]:
        """Yields every second or two, if only an empty batch."""

    @abstractmethod
    async def close(self) -> None: ...


def group_of(lane: str) -> str:
    """The lane in characters that every broker takes in a key."""
    return hashlib.blake2b(lane.encode(), digest_size=16).hexdigest()


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{0,75}", name):
        raise OperatorError(
            f"{VARIABLE} is not valid: the queue's name may have 75 letters, digits, - and _."
        )
    return name or "threadline"


def check_options(address: Address, known: Collection[str]) -> None:
    if address.options.keys() - known:
        raise OperatorError(
            f"{VARIABLE} is not valid: {address.scheme}:// has only the options {', '.join(known)}."
        )


def pop_count(options: dict[str, str], name: str, default: int) -> int:
    if name not in options:
        return default
    if not re.fullmatch(r"[1-9][0-9]{0,3}", value := options.pop(name)):
        raise OperatorError(f"{VARIABLE} is not valid: {name} must be a number from 1 to 9999.")
    return int(value)
