"""Slack, on slack-bolt and slack-sdk."""

from adapters.contract.platform import Platform
from adapters.slack.settings import SlackSettings

PLATFORM = Platform(
    name="slack",
    title="Slack",
    settings=SlackSettings,
    adapter="adapters.slack.adapter:SlackAdapter",
    setup="adapters.slack.setup:SlackSetup",
    manifest="adapters.slack.manifest:manifest",
    directions="At https://api.slack.com/apps, create an app from the output of "
    "`threadline manifest slack`, and install it.",
    insiders="everyone in the bot's workspace",
    bare_commands=True,
)
