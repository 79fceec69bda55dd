"""One account on one platform: how events come in, and what the gateway lends it."""

import hmac
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic_core import from_json

from adapters.contract.chat import Chat
from adapters.contract.errors import WebhookRefused
from adapters.contract.inbound import Attachment, Conversation, Event, Message, Reference, Sender
from adapters.contract.settings import AccountSettings
from adapters.pool import Pool
from runtime.files import File


@dataclass(frozen=True, slots=True)
class Webhook:
    method: str
    headers: Mapping[str, str]
    """Names are in lower case."""
    query: Mapping[str, str]
    body: bytes

    def json(self) -> dict[str, Any]:
        try:
            value = from_json(self.body)
        except ValueError as error:
            raise WebhookRefused(400, f"the body is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise WebhookRefused(400, "the body is not a JSON object")
        return value


def same_secret(given: str, expected: str) -> bool:
    """In constant time, whatever characters the caller sent."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    """A 200 response."""

    body: str = ""
    content_type: str = "text/plain"


@dataclass(frozen=True, slots=True)
class Duty:
    """Recurring work, such as polling or renewing, that the gateway runs on one node at a time.

    After a `PlatformError` it is run again with back-off, and until it succeeds the account's
    health shows the error.
    """

    name: str
    run: Callable[[], Awaitable[float]]
    """Does one round and returns the seconds until the next."""


class Host(Protocol):
    """What the gateway lends to one account's adapter. Its store calls raise when they fail."""

    pool: Pool
    webhook_url: str | None
    """This account's public webhook address, when the gateway knows it."""

    async def submit(self, events: Sequence[Event]) -> None:
        """Store the events, in order. Acknowledge them to the platform only after this returns."""

    async def recall(self, key: str) -> Any:
        """The JSON value last remembered under `key`, or None."""

    async def remember(self, key: str, value: Any, seconds: float | None = None) -> None:
        """Store a JSON value for this account, for ever or for some seconds."""

    async def knows(self, conversation_id: str) -> bool:
        """Whether the agent has already taken part in this conversation."""

    async def file(self, file_id: str) -> File | None:
        """A file that was passed to `Uploads.upload` earlier, by its `File.id`."""


class Adapter[SettingsT: AccountSettings](ABC):
    def __init__(self, settings: SettingsT, host: Host) -> None:
        self.settings = settings
        self.host = host

    @abstractmethod
    async def connect(self) -> None:
        """Learn what must be known first, such as the bot's own id.

        The gateway repeats this until it succeeds, and calls nothing else before then. It may
        call it again later, to tell whether the platform is up.
        """

    @abstractmethod
    async def receive(self, webhook: Webhook) -> Acknowledgement:
        """Verify, normalize and `Host.submit`, calling no platform API that can be avoided.

        Raises `WebhookRefused`. An authentic event of no use is acknowledged.
        """

    @abstractmethod
    def chat(self, conversation: Conversation) -> Chat:
        """Made anew for each reply, from `conversation.address`."""

    @abstractmethod
    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        """One attempt. Raises `FileRefused` with a reason that the user can read."""

    async def resolve(self, reference: Reference) -> Sequence[Event]:
        """The events behind a `Reference`. Repeated with back-off unless it raises `Permanent`."""
        return ()

    async def describe(self, sender: Sender) -> Sender:
        """The sender with a name, where events carry none. The gateway waits only a moment."""
        return sender

    def has_history(self, message: Message) -> bool:
        """Whether `history` may find anything before this message."""
        return False

    async def history(self, message: Message, since: float) -> Sequence[Message]:
        """What others said in the conversation after `since` and before `message`, oldest first."""
        return ()

    def duties(self) -> Sequence[Duty]:
        return ()
