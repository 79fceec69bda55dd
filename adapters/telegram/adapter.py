"""One Telegram bot."""

from collections.abc import Sequence

from adapters.contract.adapter import Acknowledgement, Adapter, Duty, Host, Webhook, same_secret
from adapters.contract.chat import Chat
from adapters.contract.errors import WebhookRefused
from adapters.contract.inbound import Attachment, Conversation
from adapters.telegram import files
from adapters.telegram.api import BotApi
from adapters.telegram.destination import Destination, Learned
from adapters.telegram.polling import Poller
from adapters.telegram.reading import Identity
from adapters.telegram.receiving import Receiver
from adapters.telegram.sending import TelegramChat
from adapters.telegram.settings import TelegramSettings
from runtime.files import File


class TelegramAdapter(Adapter[TelegramSettings]):
    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._api = BotApi(settings, host.pool)
        self._learned = Learned()

    async def connect(self) -> None:
        bot = await self._api.identity()
        self._receiver = Receiver(self.host, Identity(bot["id"], str(bot["username"]).lower()))

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        secret = self.settings.webhook_secret
        given = webhook.headers.get("x-telegram-bot-api-secret-token", "")
        if not secret or not same_secret(given, secret.get_secret_value()):
            raise WebhookRefused(401, "the secret token does not match TELEGRAM_WEBHOOK_SECRET")
        await self._receiver.take([webhook.json()])
        return Acknowledgement()

    def chat(self, conversation: Conversation) -> Chat:
        return TelegramChat(Destination(self._api, self._learned, conversation.address))

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        return await files.download(self._api, self.host.pool, attachment, max_bytes)

    def duties(self) -> Sequence[Duty]:
        if not self.settings.polling:
            return ()
        return (Duty("polling", Poller(self._api, self._receiver).poll),)
