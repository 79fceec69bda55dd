"""Check a Meta app's credentials and point its webhook at the gateway."""

import time
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from adapters.contract.errors import Permanent, Unauthorized
from adapters.contract.setup import REGISTER, TAKE_OVER, Finding, Setup
from adapters.meta.graph import Graph
from adapters.meta.settings import MetaSettings
from adapters.payload import Json, number_at, objects_at, text_at, value_at
from adapters.pool import Pool

_SOON = 7 * 24 * 3600


@dataclass(frozen=True, slots=True)
class App:
    """The Meta app that issued the token, and its webhook for one kind of account."""

    id: str
    graph: Graph
    """Calls as the app itself."""
    url: str
    fields: frozenset[str]


class MetaSetup[SettingsT: MetaSettings](Setup[SettingsT]):
    prefix: str
    """Of the settings' names."""
    webhook_object: str
    fields: Sequence[str]
    permissions: Sequence[str]
    dashboard: str
    """Where in the Meta app the webhook's address is pasted."""

    def __init__(self, settings: SettingsT, pool: Pool) -> None:
        super().__init__(settings, pool)
        self.graph = Graph(settings, pool)

    @abstractmethod
    async def name(self) -> str:
        """The bot as people know it."""

    @abstractmethod
    async def is_subscribed(self, app: App | None) -> bool:
        """False if the account is known not to send its events to the app."""

    @abstractmethod
    async def subscribe(self) -> None:
        """Have the account send its events to the app."""

    async def current_url(self, app: App) -> str:
        return app.url

    async def point(self, app: App, url: str) -> None:
        form = {
            "object": self.webhook_object,
            "callback_url": url,
            "verify_token": self.settings.verify_token.get_secret_value(),
            # The call replaces the fields, so those that others chose are named again.
            "fields": ",".join(sorted(app.fields.union(self.fields))),
        }
        await app.graph.post(f"{app.id}/subscriptions", data=form)

    async def app_id(self) -> str:
        """Empty where the API does not tell."""
        try:
            return text_at(await self.graph.get("app", "id"), "id")
        except Permanent:
            return ""

    async def check_credentials(self) -> Sequence[Finding]:
        try:
            bot = Finding(f"the bot is {await self.name()}")
        except (Unauthorized, Permanent) as error:
            where = type(self.settings).model_fields["access_token"].description
            fix = f"check the account's id, and that {self.prefix}_ACCESS_TOKEN is {where}"
            return [Finding(f"the account cannot be read ({error})", fix)]
        try:
            app = await self._app()
        except Unauthorized:
            fix = f"set {self.prefix}_APP_SECRET from App settings > Basic of the token's own app"
            return [bot, Finding("the app secret is refused", fix)]
        if not app:
            text = "the app secret and the permissions cannot be checked by API"
            return [bot, Finding(text, is_note=True)]
        return [bot, *await self._check_token(app)]

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        if not url:
            return [Finding("messages arrive only at a public address", REGISTER)]
        app = await self._app()
        findings = [await self._check_address(app, url) if app else self._paste(url)]
        if not await self.is_subscribed(app):
            findings.append(Finding("the account does not send its messages to the app", REGISTER))
        return findings

    async def register(self, url: str, take_over: bool) -> Finding:
        app = await self._app()
        current = await self.current_url(app) if app else ""
        if current not in ("", url) and not take_over:
            return _elsewhere(current)
        # Subscribing again would drop an address that a business account has of its own.
        if not await self.is_subscribed(app):
            await self.subscribe()
        if not app:
            return self._paste(url)
        try:
            await self.point(app, url)
        except Permanent as error:
            fix = f"check that {url} reaches this gateway, with a valid certificate"
            return Finding(f"Meta could not verify the webhook ({error})", fix)
        return Finding(f"the webhook is {url}")

    async def _app(self) -> App | None:
        if not (app_id := await self.app_id()):
            return None
        graph = Graph(self.settings, self.pool, f"{app_id}|{self.settings.app_secrets[0]}")
        try:
            subscriptions = objects_at(await graph.get(f"{app_id}/subscriptions"), "data")
        except Permanent:
            return None
        ours: Json = {}
        for each in subscriptions:
            if each.get("object") == self.webhook_object and each.get("active", True):
                ours = each
        fields = frozenset(text_at(field, "name") for field in objects_at(ours, "fields"))
        return App(app_id, graph, text_at(ours, "callback_url"), fields)

    async def _check_token(self, app: App) -> Sequence[Finding]:
        # A GET in a POST's clothing, which keeps the token out of addresses and so out of logs.
        form = {"method": "GET", "input_token": self.settings.access_token.get_secret_value()}
        try:
            token = await app.graph.post("debug_token", data=form)
        except Permanent:
            return [Finding("the permissions cannot be checked by API", is_note=True)]
        findings = []
        granted = value_at(token, "data", "scopes")
        if isinstance(granted, list):
            findings += [
                Finding(f"the token lacks {name}", f"make a new token with {name}")
                for name in self.permissions
                if name not in granted
            ]
        expiry = number_at(token, "data", "expires_at")
        if expiry and expiry < time.time() + _SOON:
            hours = (expiry - time.time()) / 3600
            findings.append(Finding(f"the token expires in {hours:.0f} hours", is_note=True))
        return findings

    async def _check_address(self, app: App, url: str) -> Finding:
        current = await self.current_url(app)
        if not current:
            return Finding("the app has no webhook", REGISTER)
        if current != url:
            return _elsewhere(current)
        if missing := [name for name in self.fields if name not in app.fields]:
            return Finding(f"the webhook is not subscribed to {', '.join(missing)}", REGISTER)
        return Finding(f"the webhook is {url}")

    def _paste(self, url: str) -> Finding:
        return Finding(
            f"paste {url} and the value of {self.prefix}_VERIFY_TOKEN at {self.dashboard} "
            f"in the Meta app, and subscribe to {', '.join(self.fields)}",
            is_note=True,
        )


def _elsewhere(current: str) -> Finding:
    # Another deployment's query string may hold its secret.
    return Finding(f"the webhook points at {current.partition('?')[0]}", TAKE_OVER)
