"""Recognise the commands that a person can send in a chat."""

from typing import NamedTuple

from adapters.contract.inbound import Message
from adapters.contract.platform import Platform

COMMANDS = {
    "new": "start again, without the earlier messages",
    "stop": "stop the answer in progress",
    "retry": "ask again after an answer failed",
    "help": "show this",
}


class Command(NamedTuple):
    name: str
    argument: str = ""


def command_in(message: Message, platform: Platform) -> Command | None:
    """A command is a message of its own, so that "stop the server" reaches the agent."""
    text = message.text.strip()
    if platform.signs_messages:
        text = text.partition("\n")[0].strip()
    if message.attachments or not (text.startswith("/") or platform.bare_commands):
        return None
    name = text.removeprefix("/").lower()
    return Command(name) if name in COMMANDS else None
