"""Who a sender is, by their own record: a webhook's `orgId` is that of its owner."""

import asyncio

from adapters.cache import Cache
from adapters.contract.errors import Permanent, PlatformError, Throttled
from adapters.contract.inbound import Sender
from adapters.contract.settings import AccountSettings
from adapters.webex.api import Api, path
from adapters.webex.models import Person, bare_id, same_id

_FRESH_SECONDS = 3600
_MOMENT_SECONDS = 1
# Free accounts share this organisation, so it vouches for nobody.
_PUBLIC_ORGANISATION = "consumer"


def has_organisation(person: Person) -> bool:
    return bare_id(person.org_id) not in ("", _PUBLIC_ORGANISATION)


class People:
    def __init__(self, api: Api, bot: Person, settings: AccountSettings) -> None:
        self._api = api
        self._settings = settings
        self._bot = bot
        self._records = Cache[Person](_FRESH_SECONDS)

    async def sender(self, person_id: str, email: str = "") -> Sender:
        # Without an allow list the organisation decides, and a click comes with no address.
        decides = not self._settings.allow or (self._settings.approvers and not email)
        person = await (self._record if decides else self._record_if_quick)(person_id)
        email = email or next(iter(person.emails), "")
        domain = email.lower().rpartition("@")[2]
        is_colleague = has_organisation(self._bot) and same_id(person.org_id, self._bot.org_id)
        return Sender(
            id=person_id,
            name=person.display_name,
            email=email,
            aliases=(email.lower(), f"@{domain}") if email else (),
            is_bot=person.type == "bot" or domain == "webex.bot",
            # A guest is filed under the organisation that invited them.
            insider=is_colleague and person.type != "appuser",
        )

    async def _record_if_quick(self, person_id: str) -> Person:
        try:
            async with asyncio.timeout(_MOMENT_SECONDS):
                return await self._record(person_id)
        except Throttled:
            raise  # The whole account must wait.
        except PlatformError, TimeoutError:
            return Person(id=person_id)

    async def _record(self, person_id: str) -> Person:
        if known := self._records.get(person_id):
            return known
        try:
            person = Person.read(await self._api.call("GET", path("people", person_id)))
        except Permanent:
            return Person(id=person_id)
        self._records.put(person_id, person)
        return person
