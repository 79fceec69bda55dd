"""One Webex bot."""

from collections.abc import Sequence

from adapters.contract.adapter import Acknowledgement, Adapter, Duty, Host, Webhook
from adapters.contract.chat import Chat
from adapters.contract.errors import Permanent, WebhookRefused
from adapters.contract.inbound import Attachment, Conversation, Event, Reference
from adapters.webex import files
from adapters.webex.api import Api
from adapters.webex.models import Person, Pointer, same_id
from adapters.webex.outbox import Outbox, Place
from adapters.webex.people import People
from adapters.webex.receiving import Resolver, reference_to
from adapters.webex.registrations import NAMES
from adapters.webex.sending import WebexChat
from adapters.webex.settings import WebexSettings
from adapters.webex.signature import verify
from adapters.webex.watch import Watch
from runtime.files import File


class WebexAdapter(Adapter[WebexSettings]):
    def __init__(self, settings: WebexSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._secret = settings.webhook_secret.get_secret_value()
        self._api = Api(settings, host.pool)
        self._bot_id = ""

    async def connect(self) -> None:
        api = self._api
        bot = Person.read(await api.call("GET", "people/me"))
        if bot.id == self._bot_id:
            return  # Replies under way rely on what the outbox has seen.
        self._bot_id = bot.id
        self._resolver = Resolver(api, bot, People(api, bot, self.settings))
        self._outbox = Outbox(api, self.host, bot)
        self._watch = Watch(api, self.host, bot, self._secret)

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        verify(webhook, self._secret)
        event = webhook.json()
        resource = str(event.get("resource"))
        if resource not in NAMES or event.get("event") != "created":
            return Acknowledgement()
        try:
            pointer = Pointer.read(event.get("data"))
        except Permanent:
            raise WebhookRefused(400, "the event's data holds no usable id") from None
        if not same_id(pointer.person_id, self._bot_id):
            await self.host.submit([reference_to(resource, pointer.id, pointer.room_id)])
        elif resource == "messages" and pointer.room_id:
            self._outbox.echoes.add(pointer.room_id, pointer.id)
        return Acknowledgement()

    async def resolve(self, reference: Reference) -> Sequence[Event]:
        return await self._resolver.resolve(reference)

    def chat(self, conversation: Conversation) -> Chat:
        address = conversation.address
        place = Place(address["room"], address["parent"], conversation.kind == "direct")
        return WebexChat(self._api, self._outbox, place)

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        return await files.download(self._api, self.host.pool, self.settings, attachment, max_bytes)

    def duties(self) -> Sequence[Duty]:
        return (Duty("webhook", self._watch.run),)
