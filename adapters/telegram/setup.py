"""Check the token, and check or register the webhook."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from adapters.contract.errors import Permanent, PlatformError, Unauthorized
from adapters.contract.inbound import Sender
from adapters.contract.setup import REGISTER, TAKE_OVER, Finding, Setup
from adapters.telegram.api import BotApi
from adapters.telegram.reading import MENU
from adapters.telegram.settings import TelegramSettings
from adapters.telegram.updates import KINDS, Update

_LOOK_SECONDS = 1


class TelegramSetup(Setup[TelegramSettings]):
    @cached_property
    def _api(self) -> BotApi:
        return BotApi(self.settings, self.pool)

    async def check_credentials(self) -> Sequence[Finding]:
        try:
            bot = await self._api.identity()
        except Unauthorized:
            fix = "copy it again from @BotFather: /mybots, your bot, API Token"
            return [Finding("Telegram refuses TELEGRAM_BOT_TOKEN", fix)]
        findings = [Finding(f"signed in as @{bot['username']}")]
        if bot.get("can_read_all_group_messages") is False:
            advice = "in groups, mentions may not arrive until /setprivacy in @BotFather is off"
            findings.append(Finding(f"privacy mode is on: {advice}", is_note=True))
        if names := [each for each in self.settings.allow if each.startswith("@")]:
            fix = "list numeric ids: the bot tells a refused sender theirs"
            findings.append(Finding(f"{', '.join(names)} in the allow list admits nobody", fix))
        return findings

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        webhook = await self._api.get("getWebhookInfo")
        current = webhook.get("url")
        if self.settings.polling:
            return [_polling(current)]
        if not current:
            return [Finding("no webhook is registered", f"{REGISTER}, or TELEGRAM_POLLING=true")]
        if url and current != url:
            return [_elsewhere(current)]
        return [Finding(f"the webhook points at {url or _host(current)}"), *_troubles(webhook)]

    async def register(self, url: str, take_over: bool) -> Finding:
        current = (await self._api.get("getWebhookInfo")).get("url")
        secret = self.settings.webhook_secret
        if self.settings.polling or not secret:
            if current and take_over:
                await self._api.call("deleteWebhook")
                current = None
            return _polling(current)
        if current and current != url and not take_over:
            return _elsewhere(current)
        # Set even when the address is right, because Telegram does not show which secret it has.
        webhook = {"url": url, "secret_token": secret.get_secret_value(), "allowed_updates": KINDS}
        try:
            await self._api.call("setWebhook", webhook)
        except Permanent as error:
            fix = "Telegram needs a public HTTPS address on port 443, 80, 88 or 8443"
            return Finding(f"the webhook was refused: {error}", fix)
        with suppress(PlatformError):
            await self._offer_commands()
        return Finding(f"the webhook points at {url}")

    async def senders(self) -> AsyncIterator[Sender]:
        while True:
            # With no offset nothing is confirmed, so the same updates come again and again.
            for update in await self._api.call("getUpdates", {"allowed_updates": KINDS}):
                with suppress(ValidationError):
                    post = Update.model_validate(update).message
                    if post and post.author and post.chat and post.chat.type == "private":
                        yield Sender(id=str(post.author.id), name=post.author.name)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _offer_commands(self) -> None:
        """Fill the command menu, unless the bot's owner has written one."""
        if not await self._api.call("getMyCommands"):
            menu = [{"command": name, "description": text} for name, text in MENU.items()]
            await self._api.call("setMyCommands", {"commands": menu})


def _host(url: str) -> str:
    """Other programs often put the bot's token in their webhook's path."""
    return urlsplit(url).hostname or "another address"


def _elsewhere(current: str) -> Finding:
    return Finding(f"the webhook points elsewhere, at {_host(current)}", TAKE_OVER)


def _polling(current: str | None) -> Finding:
    if current:
        return Finding(f"polling is blocked by a webhook at {_host(current)}", TAKE_OVER)
    return Finding("polling needs no webhook")


def _troubles(webhook: dict[str, Any]) -> Sequence[Finding]:
    findings = []
    if missing := [kind for kind in KINDS if kind not in (webhook.get("allowed_updates") or KINDS)]:
        findings.append(Finding(f"the webhook is not sent {', '.join(missing)}", REGISTER))
    # The last error is remembered long after it has passed, so it counts only with a backlog.
    waiting, error = webhook.get("pending_update_count"), webhook.get("last_error_message")
    if waiting and error:
        fix = f"make the gateway reachable there; after a 401, {REGISTER} to renew the secret"
        findings.append(Finding(f"{waiting} updates are waiting, after: {error}", fix))
    return findings
