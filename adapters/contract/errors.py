"""The few kinds into which an adapter turns every platform failure.

An error's text goes to the log, so it holds no token, URL with a credential, or message text.
"""


class PlatformError(Exception):
    """Base of the kinds below. Raise one of them, never this."""


class Wait(PlatformError):
    """Not now: the gateway repeats the call later.

    `seconds` is the wait that the platform demands; without it the gateway backs off by itself.
    `scope` names the `Rate.scope` that the demand stops; without it the whole account stops.
    """

    def __init__(self, reason: str, seconds: float | None = None, scope: str | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds
        self.scope = scope


class Throttled(Wait):
    """The platform refused the call for its rate, whatever status code it used."""


class Unauthorized(Wait):
    """The account's credentials are refused. Its answers wait, and its health shows why."""


class Conflict(Wait):
    """Another program, or another way of receiving, has the account."""


class OutcomeUnknown(PlatformError):
    """The call may have taken effect: it was sent, and no response came."""


class ServerFault(OutcomeUnknown):
    """The platform answered that it failed (a 5xx), which rarely means that it acted anyway."""


class TooLong(PlatformError):
    """The text was refused for its size. The gateway splits it smaller."""


class BadMarkup(PlatformError):
    """The text was refused for its format. The gateway tries the chat's next format."""


class StreamClosed(PlatformError):
    """A stream or draft was refused, or has expired. The gateway goes on without it."""


class Stopped(PlatformError):
    """The platform's own stop button was pressed, and no `Stop` event will say by whom."""


class Permanent(PlatformError):
    """Repeating the call cannot help."""


class FileRefused(Permanent):
    """A file cannot be read or sent. The text is shown to the user: "it is over 20 MiB"."""


class WebhookRefused(Exception):
    """A webhook call is forged (401), malformed (400) or cannot be checked now (503)."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status
