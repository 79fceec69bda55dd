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
    directions="In the Azure portal, create an Azure Bot of type Single Tenant, and add "
    "Microsoft Teams under its Channels.",
    insiders="everyone in the bot's tenant",
    bare_commands=True,
)
