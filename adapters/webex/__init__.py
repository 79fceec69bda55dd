"""Webex Messaging."""

from adapters.contract.platform import Platform
from adapters.webex.settings import WebexSettings

PLATFORM = Platform(
    name="webex",
    title="Webex",
    settings=WebexSettings,
    adapter="adapters.webex.adapter:WebexAdapter",
    setup="adapters.webex.setup:WebexSetup",
)
