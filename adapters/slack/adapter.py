"""One Slack app in one workspace."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from adapters.contract.adapter import Acknowledgement, Adapter, Duty, Host, Webhook
from adapters.contract.chat import Chat
from adapters.contract.inbound import Attachment, Conversation, Message, Sender
from adapters.slack import files
from adapters.slack.api import Api
from adapters.slack.chat import SlackChat
from adapters.slack.messages import is_root, read_message
from adapters.slack.names import Names
from adapters.slack.receiving import Receiver
from adapters.slack.settings import SlackSettings
from adapters.slack.socket_mode import SocketMode
from adapters.slack.thread import Identity, Thread
from runtime.files import File


class SlackAdapter(Adapter[SlackSettings]):
    def __init__(self, settings: SlackSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._api = Api(settings, host.pool)
        self._names = Names(self._api)

    async def connect(self) -> None:
        self._me = await Identity.fetch(self._api)
        self._receiver = Receiver(self.settings, self.host, self._api, self._me)

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        return await self._receiver.receive(webhook)

    def duties(self) -> Sequence[Duty]:
        if not self.settings.app_token:
            return ()
        socket = SocketMode(self._api, self.settings.app_token.get_secret_value(), self._receiver)
        return (Duty("socket mode", socket.run),)

    def chat(self, conversation: Conversation) -> Chat:
        return SlackChat(self._api, self._me, conversation)

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        return await files.download(self._api, attachment, max_bytes)

    async def describe(self, sender: Sender) -> Sender:
        return await self._names.describe(sender)

    def has_history(self, message: Message) -> bool:
        # A channel's chatter is not kept. If its thread calls the bot in, `history` finds it.
        starts_our_thread = is_root(message) and message.addressed
        return message.conversation.kind == "thread" and not starts_our_thread

    async def history(self, message: Message, since: float) -> Sequence[Message]:
        address = message.conversation.address
        thread = Thread(self._api, self._me, address)
        place = {"channel": thread.channel, "thread_ts": thread.ts}
        earlier = []
        for reply in await thread.replies(since, latest=address["ts"]):
            with suppress(ValidationError):
                said = read_message(reply | place, self._me, default_team="")
                if said and since < said.sent_at < message.sent_at:
                    earlier.append(said)
        return earlier
