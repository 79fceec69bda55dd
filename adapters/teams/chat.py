"""What the bot can do in one Teams conversation."""

from collections.abc import Sequence
from contextlib import suppress

from adapters.contract.adapter import Host
from adapters.contract.chat import Chat, Content, Edits, Operation, Rate, Typing
from adapters.contract.errors import Permanent
from adapters.teams import text
from adapters.teams.connector import Connector
from adapters.teams.prompts import TeamsPrompter
from adapters.teams.streams import TeamsStreams
from adapters.teams.uploads import TeamsUploads

_ACCOUNT_RATE = Rate("account", 50, 1, account_wide=True)
_CHAT_QUOTAS = ((7, 1), (8, 2), (60, 30), (1800, 3600))
_STREAMING = (Operation.STREAM_OPEN, Operation.STREAM_UPDATE, Operation.STREAM_CLOSE)


class TeamsChat(Chat):
    formats = (text.FORMAT,)

    def __init__(self, connector: Connector, host: Host, *, group_streaming: bool) -> None:
        self._connector = connector
        address = connector.address
        self.edits = TeamsEdits(connector)
        self.prompter = TeamsPrompter(connector)
        self.uploads = TeamsUploads(connector, host)
        # Everyone sees a stream or the typing sign, so a private exchange gets neither.
        if not address.only_for:
            if address.reply_to and (address.scope == "personal" or group_streaming):
                self.streams = TeamsStreams(connector)
            self.typing = TeamsTyping(connector)

    def rates(self, operation: Operation) -> Sequence[Rate]:
        address = self._connector.address
        rates = [_ACCOUNT_RATE, *(Rate(address.chat_id, *quota) for quota in _CHAT_QUOTAS)]
        if operation in _STREAMING:
            rates.append(Rate(f"stream/{address.conversation_id}", 1, 1))
        return rates

    async def send(self, content: Content, tag: str) -> str:
        return await self._connector.post(text.answer(content.text))

    async def ping(self) -> None:
        with suppress(Permanent):  # A refusal is an answer too.
            await self._connector.members()


class TeamsEdits(Edits):
    interval = 2

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

    async def edit(self, message_id: str, content: Content) -> None:
        await self._connector.put(message_id, text.answer(content.text))

    async def delete(self, message_id: str) -> None:
        await self._connector.delete(message_id)


class TeamsTyping(Typing):
    interval = 3

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

    async def show(self) -> None:
        await self._connector.post({"type": "typing"})
