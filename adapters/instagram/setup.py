from adapters.instagram.adapter import InstagramAdapter, find_account
from adapters.instagram.settings import InstagramSettings
from adapters.meta.messaging.setup import MessagingSetup
from adapters.payload import text_at


class InstagramSetup(MessagingSetup[InstagramSettings]):
    prefix = "INSTAGRAM"
    webhook_object = InstagramAdapter.webhook_object
    fields = ("messages", "messaging_postbacks")
    permissions = ("instagram_basic", "instagram_manage_messages", "pages_manage_metadata")
    dashboard = "Instagram > API setup > Configure webhooks"

    async def app_id(self) -> str:
        # Instagram Login's API knows nothing of the Meta app.
        return await super().app_id() if self.settings.page_id else ""

    async def sender_id(self) -> str:
        return (await find_account(self.graph, self.settings)).sender_id

    async def name(self) -> str:
        account = (await find_account(self.graph, self.settings)).id
        return f"@{text_at(await self.graph.get(account, 'username'), 'username')} ({account})"
