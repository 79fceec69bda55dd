from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from adapters.cache import Cache
from adapters.contract.adapter import Host
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Attachment, Event, Sender
from adapters.downloads import Hosts, fetch
from adapters.meta.adapter import MetaAdapter
from adapters.meta.graph import Graph
from adapters.meta.messaging.receiving import event_from
from adapters.meta.settings import MetaSettings
from adapters.payload import Json, objects_at, text_at, value_at
from runtime.files import File

_FILE_DOMAINS = (".fbcdn.net", ".fbsbx.com", ".cdninstagram.com")
_NAME_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class Account:
    id: str
    """As webhooks name it."""
    sender_id: str
    """As the API's paths name it."""


async def learn_id(graph: Graph, setting: str, node: str, field: str) -> str:
    """Ask the API for the id that `setting` would have given."""
    missing = f"the API does not tell the account's id, so set {setting}"
    try:
        found = await graph.get(node, field)
    except Permanent as error:
        raise Permanent(f"{missing} ({error})") from None
    if account_id := text_at(found, field) or text_at(found, field, "id"):
        return account_id
    raise Permanent(missing)


class MessagingAdapter[SettingsT: MetaSettings](MetaAdapter[SettingsT]):
    account: Account

    def __init__(self, settings: SettingsT, host: Host) -> None:
        super().__init__(settings, host)
        self._names = Cache[str](_NAME_SECONDS)

    @abstractmethod
    def echo(self, item: Json) -> Event | None:
        """What to store about a message that the account itself sent."""

    def events(self, entry: Json) -> Iterator[Event]:
        if text_at(entry, "id") != self.account.id:
            return
        # Items under `standby` are left alone: another app owns those conversations.
        for item in objects_at(entry, "messaging"):
            ours = text_at(item, "sender", "id") == self.account.id
            is_echo = ours or value_at(item, "message", "is_echo")
            if event := (self.echo(item) if is_echo else event_from(item)):
                yield event

    async def download(self, attachment: Attachment, max_bytes: int) -> File:
        # The address is signed already, so the token stays at home.
        hosts = Hosts(_FILE_DOMAINS, [self.settings.api_url])
        return await fetch(self.host.pool, attachment.source["url"], attachment, max_bytes, hosts)

    async def describe(self, sender: Sender) -> Sender:
        if (name := self._names.get(sender.id)) is None:
            # Kept even if in vain: reading a profile takes a permission that few apps have.
            self._names.put(sender.id, "")
            profile = await self.graph.get(quote(sender.id, safe=""), "name")
            self._names.put(sender.id, name := text_at(profile, "name"))
        return sender.model_copy(update={"name": name})
