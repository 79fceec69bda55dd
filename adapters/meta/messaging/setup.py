from abc import abstractmethod

from adapters.meta.settings import MetaSettings
from adapters.meta.setup import App, MetaSetup
from adapters.payload import objects_at, text_at, value_at


class MessagingSetup[SettingsT: MetaSettings](MetaSetup[SettingsT]):
    @abstractmethod
    async def sender_id(self) -> str: ...

    async def is_subscribed(self, app: App | None) -> bool:
        return await self._subscribed_fields(app.id if app else "") >= set(self.fields)

    async def subscribe(self) -> None:
        fields = await self._subscribed_fields(await self.app_id()) | set(self.fields)
        form = {"subscribed_fields": ",".join(sorted(fields))}
        await self.graph.post(f"{await self.sender_id()}/subscribed_apps", data=form)

    async def _subscribed_fields(self, app_id: str) -> set[str]:
        listing = await self.graph.get(f"{await self.sender_id()}/subscribed_apps")
        for each in objects_at(listing, "data"):
            fields = value_at(each, "subscribed_fields")
            if app_id in ("", text_at(each, "id")) and isinstance(fields, list):
                return set(map(str, fields))
        return set()
