"""A platform's registration: the object that its `threadline.platforms` entry point names."""

from dataclasses import dataclass

from adapters.contract.settings import AccountSettings


@dataclass(frozen=True, slots=True)
class Platform:
    """Code is named as `module:object`, so that an SDK is imported only when its platform is on."""

    name: str
    """In lower case: the webhook's path and, in upper case, the prefix of the settings."""
    title: str
    settings: type[AccountSettings]
    adapter: str
    """An `Adapter` class."""
    setup: str
    """A `Setup` class."""
    manifest: str | None = None
    """A function from `ManifestOptions` to `Manifest`. It raises ValueError for what is missing."""
    obtained: tuple[str, ...] = ()
    """Settings that `Setup.obtain` provides, which `init` need not ask for."""
    directions: str = ""
    """How to create the bot, in a sentence or two, which `init` shows before it asks."""
    insiders: str = ""
    """Who is admitted when there is no allow list, if anyone is."""
    bare_commands: bool = False
    """The platform keeps the slash for itself, so `stop` alone is the command."""
    tells_refused: bool = True
    """A sender whom the allow list refuses is told their id."""
    turns_per_hour: int | None = None
    """A cap for each conversation, where a robot can pass for a person."""
    signs_messages: bool = False
    """Messages end in signatures and quotes, so a command or an answer is the first line alone."""
