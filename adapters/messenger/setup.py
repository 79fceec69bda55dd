from adapters.messenger.adapter import MessengerAdapter, page_id
from adapters.messenger.settings import MessengerSettings
from adapters.meta.messaging.setup import MessagingSetup
from adapters.payload import text_at


class MessengerSetup(MessagingSetup[MessengerSettings]):
    prefix = "MESSENGER"
    webhook_object = MessengerAdapter.webhook_object
    fields = ("messages", "messaging_postbacks", "message_echoes")
    permissions = ("pages_messaging", "pages_manage_metadata")
    dashboard = "Messenger > Messenger API Settings > Configure webhooks"

    async def sender_id(self) -> str:
        return await page_id(self.graph, self.settings)

    async def name(self) -> str:
        page = await self.sender_id()
        return f"{text_at(await self.graph.get(page, 'name'), 'name')} (Page {page})"
