"""Webex Messaging."""

from adapters.contract.platform import Platform
from adapters.webex.settings import WebexSettings

PLATFORM = Platform(
    name="webex",
    title="Webex",
    settings=WebexSettings,
    adapter="adapters.webex.adapter:WebexAdapter",
    setup="adapters.webex.setup:WebexSetup",
    directions="At https://developer.webex.com/my-apps, choose Create a New App, then Bot.",
    insiders="everyone in the bot's organisation",
)
