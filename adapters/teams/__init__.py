"""Microsoft Teams, through the Bot Framework's connector API."""

from adapters.contract.platform import Platform
from adapters.teams.settings import TeamsSettings

PLATFORM = Platform(
    name="teams",
    title="Microsoft Teams",
    settings=TeamsSettings,
    adapter="adapters.teams.adapter:TeamsAdapter",
    setup="adapters.teams.setup:TeamsSetup",
    manifest="adapters.teams.manifest:app_package",
    bare_commands=True,
)
