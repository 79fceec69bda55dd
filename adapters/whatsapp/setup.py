from collections.abc import Sequence

from adapters.contract.errors import Permanent
from adapters.contract.setup import Finding
from adapters.meta.setup import App, MetaSetup
from adapters.payload import objects_at, text_at
from adapters.whatsapp.adapter import WhatsAppAdapter
from adapters.whatsapp.settings import WhatsAppSettings


class WhatsAppSetup(MetaSetup[WhatsAppSettings]):
    prefix = "WHATSAPP"
    webhook_object = WhatsAppAdapter.webhook_object
    fields = ("messages",)
    permissions = ("whatsapp_business_messaging", "whatsapp_business_management")
    dashboard = "WhatsApp > Configuration > Webhook"

    async def name(self) -> str:
        fields = ("verified_name", "display_phone_number")
        number = await self.graph.get(self.settings.phone_number_id, *fields)
        return "{} ({})".format(*(text_at(number, field) for field in fields))

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        findings = await super().check_webhook(url)
        if self.settings.business_account_id:
            return findings
        text = "without WHATSAPP_BUSINESS_ACCOUNT_ID, the account is not subscribed or checked"
        return [*findings, Finding(text, is_note=True)]

    async def is_subscribed(self, app: App | None) -> bool:
        if not self.settings.business_account_id:
            return True
        listing = await self.graph.get(f"{self.settings.business_account_id}/subscribed_apps")
        apps = objects_at(listing, "data")
        ids = [text_at(each, "whatsapp_business_api_data", "id") for each in apps]
        return app.id in ids if app else bool(ids)

    async def subscribe(self) -> None:
        if self.settings.business_account_id:
            await self.graph.post(f"{self.settings.business_account_id}/subscribed_apps")

    async def current_url(self, app: App) -> str:
        """The number's own address outranks its business account's, and that the app's."""
        try:
            number = await self.graph.get(self.settings.phone_number_id, "webhook_configuration")
        except Permanent:
            return app.url
        levels = ("phone_number", "whatsapp_business_account")
        overrides = (text_at(number, "webhook_configuration", level) for level in levels)
        return next(filter(None, overrides), app.url)

    async def point(self, app: App, url: str) -> None:
        """An app that has an address keeps it for its other numbers, and only ours is moved."""
        current = await self.current_url(app)
        if not app.fields.issuperset(self.fields):
            await super().point(app, app.url or url)
        if current not in ("", url):
            verify_token = self.settings.verify_token.get_secret_value()
            override = {"override_callback_uri": url, "verify_token": verify_token}
            body = {"webhook_configuration": override}
            await self.graph.post(self.settings.phone_number_id, json=body)
