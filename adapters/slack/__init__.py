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
    bare_commands=True,
)
