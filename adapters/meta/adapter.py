"""Meta's webhook: the handshake, the signature and the batch."""

import asyncio
import hmac
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar

from adapters.contract.adapter import Acknowledgement, Adapter, Host, Webhook, same_secret
from adapters.contract.errors import WebhookRefused
from adapters.contract.inbound import Event, Receipt
from adapters.meta.graph import Graph
from adapters.meta.settings import MetaSettings
from adapters.payload import Json, objects_at

_LARGE_BATCH_BYTES = 64 * 1024


class MetaAdapter[SettingsT: MetaSettings](Adapter[SettingsT]):
    webhook_object: ClassVar[str]

    def __init__(self, settings: SettingsT, host: Host) -> None:
        super().__init__(settings, host)
        self.graph = Graph(settings, host.pool)
        self._secrets = [secret.encode() for secret in settings.app_secrets]

    @abstractmethod
    def events(self, entry: Json) -> Iterator[Event]:
        """What one entry of a batch holds for this account. It may run in a thread."""

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        if webhook.method == "GET":
            return self._handshake(webhook.query)
        if len(webhook.body) > _LARGE_BATCH_BYTES:
            events = await asyncio.to_thread(self._read, webhook)
        else:
            events = self._read(webhook)
        if events:
            await self.host.submit(events)
        return Acknowledgement()

    def _handshake(self, query: Mapping[str, str]) -> Acknowledgement:
        expected = self.settings.verify_token.get_secret_value()
        if not same_secret(query.get("hub.verify_token", ""), expected):
            raise WebhookRefused(401, "the verify token is wrong")
        if query.get("hub.mode") != "subscribe" or not query.get("hub.challenge"):
            raise WebhookRefused(400, "a handshake needs hub.mode=subscribe and hub.challenge")
        return Acknowledgement(query["hub.challenge"])

    def _read(self, webhook: Webhook) -> list[Event]:
        signature = webhook.headers.get("x-hub-signature-256", "")
        digests = (hmac.new(secret, webhook.body, "sha256") for secret in self._secrets)
        if not any(same_secret(signature, f"sha256={digest.hexdigest()}") for digest in digests):
            raise WebhookRefused(401, "X-Hub-Signature-256 does not match the app secret")
        batch = webhook.json()
        if batch.get("object") != self.webhook_object:
            return []
        return [event for entry in objects_at(batch, "entry") for event in self.events(entry)]


def arrival(message_id: str, tag: str) -> Receipt:
    """Keyed by the tag, so that all reports on one send make a single row."""
    return Receipt(key=f"arrived:{tag}", message_id=message_id, tag=tag)
