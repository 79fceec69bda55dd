import json
from collections.abc import Sequence
from contextlib import suppress

from botbuilder.schema import ActivityTypes
from pydantic import ValidationError

from adapters.contract.adapter import Acknowledgement, Adapter, Duty, Host, Webhook
from adapters.contract.chat import Chat
from adapters.contract.errors import Wait, WebhookRefused
from adapters.contract.inbound import Attachment, Conversation, Event, Opaque, Reference
from adapters.teams.activity import Activity
from adapters.teams.chat import TeamsChat
from adapters.teams.connector import Address, Connector, access_tokens
from adapters.teams.downloads import download, file_hosts
from adapters.teams.receiving import CARD_ACTION, event_of
from adapters.teams.settings import TeamsSettings
from adapters.teams.uploads import TeamsUploads
from adapters.teams.verification import Verifier
from runtime.files import File

_CARD_ACTION_RESULT = Acknowledgement(
    json.dumps(
        {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": "Sent."}
    ),
    "application/json",
)


class TeamsAdapter(Adapter[TeamsSettings]):
    def __init__(self, settings: TeamsSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._verifier = Verifier(settings, host.pool)
        self._tokens = access_tokens(settings, host.pool)

    async def connect(self) -> None:
        # Teams may never repeat a webhook, so nothing that fails here may hold up receiving.
        with suppress(Wait):
            await self._verifier.keys.refresh()

    def duties(self) -> Sequence[Duty]:
        return [Duty("credentials", self._keep_token)]

    async def _keep_token(self) -> float:
        """Spares the first reply a round trip, and shows a lapsed secret before anyone writes."""
        await self._tokens.get()
        return 1800

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        body = await self._verifier.activity(webhook)
        if body.get("type") not in (ActivityTypes.message, ActivityTypes.invoke):
            return Acknowledgement()
        try:
            activity = Activity.model_validate(body)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            raise WebhookRefused(400, f"the activity's {field} is missing or malformed") from None
        if event := event_of(activity, self.settings.tenant_id):
            await self.host.submit([event])
        return _CARD_ACTION_RESULT if activity.name == CARD_ACTION else Acknowledgement()

    def chat(self, conversation: Conversation) -> Chat:
        connector = self._connector(conversation.address)
        return TeamsChat(connector, self.host, group_streaming=self.settings.group_streaming)

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        return await download(self.settings, self.host.pool, self._tokens, attachment, max_bytes)

    async def resolve(self, reference: Reference) -> Sequence[Event]:
        connector = self._connector(reference.data["address"])
        hosts = file_hosts(self.settings, connector.address.service_url)
        uploads = TeamsUploads(connector, self.host)
        await uploads.settle_offer(reference.data["answer"], reference.data["card"], hosts)
        return ()

    def _connector(self, address: Opaque) -> Connector:
        return Connector(self._tokens, Address.model_validate(address))
