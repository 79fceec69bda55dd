"""Recognise the commands that a person can send in a chat."""

from collections.abc import Collection
from typing import NamedTuple

from adapters.contract.inbound import Message
from adapters.contract.platform import Platform

COMMANDS = {
    "new": "start again, without the earlier messages",
    "stop": "stop the answer in progress",
    "retry": "ask again after an answer failed",
    "help": "show this",
}
CHOOSING = {"agents": "list the agents that you can use here", "use NAME": "change the agent"}
"""Shown in the help only where there is a choice."""


class Command(NamedTuple):
    name: str
    argument: str = ""


def command_in(message: Message, platform: Platform, agents: Collection[str]) -> Command | None:
    """A command is a message of its own, so that "stop the server" reaches the agent."""
    text = message.text.strip()
    if platform.signs_messages:
        text = text.partition("\n")[0].strip()
    slashed = text.startswith("/")
    if message.attachments or not (slashed or platform.bare_commands):
        return None
    match text.removeprefix("/").lower().split(maxsplit=1):
        case [name] if name in COMMANDS or name == "agents":
            return Command(name)
        case ["use"] if slashed:
            return Command("agents")
        case ["use", agent] if slashed or agent in agents:
            return Command("use", agent)
    return None
