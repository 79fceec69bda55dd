"""What `init`, `doctor`, `manifest` and webhook registration ask of a platform."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from adapters.contract.inbound import Sender
from adapters.contract.settings import AccountSettings
from adapters.pool import Pool

REGISTER = "run `threadline serve` with THREADLINE_PUBLIC_URL set, or with --tunnel"
TAKE_OVER = "if nothing there needs this bot, run `threadline serve --take-over`"
"""The fix, word for word, for a webhook that points at another deployment."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One line for the operator. It holds no secret."""

    text: str
    fix: str = ""
    """What to do about it. A finding with a fix is a failure."""
    is_note: bool = False
    """It is advice, or something that only the operator can confirm."""


class Setup[SettingsT: AccountSettings](ABC):
    """Its methods report what they can explain as findings, and may raise `PlatformError`."""

    def __init__(self, settings: SettingsT, pool: Pool) -> None:
        self.settings = settings
        self.pool = pool

    @abstractmethod
    async def check_credentials(self) -> Sequence[Finding]:
        """Try the credentials and scopes. The first finding names the bot."""

    @abstractmethod
    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        """Whether events will reach `url`, or reach us without one, as far as the API shows."""

    @abstractmethod
    async def register(self, url: str, take_over: bool) -> Finding:
        """Point the platform at `url`, or say where to paste it.

        A webhook that points elsewhere is left alone and reported, unless `take_over` is set.
        An account that uses no webhook may be given an empty `url`.
        """

    @classmethod
    async def obtain(
        cls, values: Mapping[str, str], pool: Pool, visit: Callable[[str], None]
    ) -> Mapping[str, str]:
        """Get the settings that need a person's consent, sending them to an address by `visit`.

        `values` and the result are keyed by field name.
        """
        return {}


@runtime_checkable
class MeetsSenders(Protocol):
    """A `Setup` that sees who writes to a bot with no webhook, so nobody need look up their id."""

    def senders(self) -> AsyncIterator[Sender]:
        """The author of each direct message, as it comes. The messages are left for `serve`."""


@dataclass(frozen=True, slots=True)
class ManifestOptions:
    name: str = "Threadline"
    webhook_url: str | None = None
    """None asks for the way that needs no public address, where there is one."""
    values: Mapping[str, str] | None = None
    """Whatever settings are set, by field name. They may be incomplete."""


@dataclass(frozen=True, slots=True)
class Manifest:
    filename: str
    data: bytes
    is_text: bool
    directions: str = ""
    """What to do with it."""
