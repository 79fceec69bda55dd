"""Check the token and register the webhooks, through Cisco's SDK."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from adapters.contract.errors import Unauthorized, Wait
from adapters.contract.setup import REGISTER, TAKE_OVER, Finding, Setup
from adapters.pool import READ_SECONDS
from adapters.webex.api import failure
from adapters.webex.models import Person, Registration
from adapters.webex.people import has_organisation
from adapters.webex.registrations import NAMES, covers, is_ours
from adapters.webex.settings import WebexSettings


class WebexSetup(Setup[WebexSettings]):
    async def check_credentials(self) -> Sequence[Finding]:
        try:
            bot = Person.read(await self._with_sdk(lambda sdk: sdk.people.me().json_data))
        except Unauthorized:
            fix = "regenerate it under My Webex Apps at developer.webex.com; set WEBEX_BOT_TOKEN"
            return [Finding("Webex refuses the token", fix)]
        findings = [Finding(" ".join([bot.display_name, *(f"({each})" for each in bot.emails)]))]
        if bot.type not in ("bot", ""):
            fix = "create a bot at developer.webex.com and set WEBEX_BOT_TOKEN to its token"
            findings.append(Finding("the token is a person's, not a bot's", fix))
        if not self.settings.allow and not has_organisation(bot):
            fix = "set WEBEX_ALLOW to the e-mail addresses of those who may talk to it"
            findings.append(Finding("the bot has no organisation, so it admits nobody", fix))
        return findings

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        hooks = await self._with_sdk(_registrations)
        findings = [self._judge(hooks, resource, url) for resource in NAMES]
        if others := [
            each for each in hooks if covers(each, "messages") and not is_ours(each, url)
        ]:
            text = f"{len(others)} other webhook(s) also get the bot's messages"
            findings.append(Finding(text, is_note=True))
        return findings

    def _judge(self, hooks: Sequence[Registration], resource: str, url: str | None) -> Finding:
        ours = [each for each in hooks if covers(each, resource) and is_ours(each, url)]
        if not ours:
            return Finding(f"no webhook is registered for {resource}", REGISTER)
        hook = next((each for each in ours if each.target_url == url), ours[0])
        subject = f"the webhook for {resource}"
        if url and hook.target_url != url:
            return Finding(f"{subject} points at {hook.target_url}", TAKE_OVER)
        if hook.status != "active":
            return Finding(f"Webex has disabled {subject}", "`threadline serve` restores it")
        if hook.secret and hook.secret != self.settings.webhook_secret.get_secret_value():
            return Finding(f"{subject} has a secret other than WEBEX_WEBHOOK_SECRET", REGISTER)
        return Finding(f"{subject} points at {hook.target_url}")

    async def register(self, url: str, take_over: bool) -> Finding:
        return await self._with_sdk(lambda sdk: self._register(sdk, url, take_over))

    def _register(self, sdk: Any, url: str, take_over: bool) -> Finding:
        ours = [each for each in _registrations(sdk) if is_ours(each, url)]
        elsewhere = next((each.target_url for each in ours if each.target_url != url), None)
        if elsewhere and not take_over:
            return Finding(f"the bot's webhooks point at {elsewhere}", TAKE_OVER)
        secret = self.settings.webhook_secret.get_secret_value()
        for resource, name in NAMES.items():
            existing = [each for each in ours if covers(each, resource)]
            # A filter cannot be changed, and each leftover would bring every event again.
            kept = next((each for each in existing if not each.filter), None)
            if kept:
                sdk.webhooks.update(kept.id, name, url, secret=secret, status="active")
            else:
                sdk.webhooks.create(name, url, resource, "created", secret=secret)
            for leftover in existing:
                if leftover is not kept:
                    sdk.webhooks.delete(leftover.id)
        return Finding(f"messages and card submissions go to {url}")

    async def _with_sdk[T](self, work: Callable[[Any], T]) -> T:
        """The SDK blocks, and is slow to import, so both happen in a thread."""

        def run() -> T:
            from webexpythonsdk import ApiError, MalformedResponse, WebexAPI

            sdk = WebexAPI(
                access_token=self.settings.bot_token.get_secret_value(),
                base_url=self.settings.api_url,
                single_request_timeout=READ_SECONDS,
                wait_on_rate_limit=False,
            )
            try:
                return work(sdk)
            except ApiError as error:
                headers = error.response.headers
                raise failure(error.status_code, headers, error.details or {}) from None
            except (OSError, ValueError, MalformedResponse) as error:
                raise Wait(f"no usable reply from WEBEX_API_URL ({type(error).__name__})") from None

        return await asyncio.to_thread(run)


def _registrations(sdk: Any) -> list[Registration]:
    return [Registration.read(each.json_data) for each in sdk.webhooks.list()]
