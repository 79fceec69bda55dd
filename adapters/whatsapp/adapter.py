from collections.abc import Iterator
from urllib.parse import quote

import aiohttp

from adapters.contract.chat import Chat
from adapters.contract.errors import FileRefused, Permanent, PlatformError, Wait
from adapters.contract.inbound import Attachment, Conversation, Event
from adapters.downloads import Hosts, fetch, too_large, usual_refusal
from adapters.meta.adapter import MetaAdapter
from adapters.payload import Json, number_at, objects_at, text_at
from adapters.whatsapp.chat import WhatsAppChat
from adapters.whatsapp.receiving import events_from
from adapters.whatsapp.settings import WhatsAppSettings
from runtime.files import File


class WhatsAppAdapter(MetaAdapter[WhatsAppSettings]):
    webhook_object = "whatsapp_business_account"

    async def connect(self) -> None:
        """The settings say all that must be known."""

    def events(self, entry: Json) -> Iterator[Event]:
        for change in objects_at(entry, "changes"):
            number = text_at(change, "value", "metadata", "phone_number_id")
            if change.get("field") == "messages" and number == self.settings.phone_number_id:
                yield from events_from(change["value"])

    def chat(self, conversation: Conversation) -> Chat:
        return WhatsAppChat(self.host, self.settings, self.graph, conversation)

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        # An address lasts five minutes, so each attempt asks for a new one.
        try:
            media = await self.graph.get(quote(attachment.source["id"], safe=""))
        except Permanent as error:
            raise FileRefused("it is no longer available") from error
        if (number_at(media, "file_size") or 0) > max_bytes:
            raise too_large(max_bytes)
        return await fetch(
            self.host.pool,
            text_at(media, "url"),
            attachment,
            max_bytes,
            Hosts(["lookaside.fbsbx.com"], [self.settings.api_url]),
            self.graph.authorization,
            _media_refusal,
        )


def _media_refusal(response: aiohttp.ClientResponse) -> PlatformError | None:
    return Wait("the address has expired") if response.status == 404 else usual_refusal(response)
