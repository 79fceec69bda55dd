"""Check a Slack app's credentials, and say where its address goes."""

from collections.abc import Sequence

from adapters.contract.errors import Permanent, Unauthorized
from adapters.contract.setup import Finding, Setup
from adapters.slack.api import Api
from adapters.slack.manifest import SCOPES
from adapters.slack.settings import SlackSettings

_APPS = "https://api.slack.com/apps"
_BOT_TOKEN_FIX = (
    f"set SLACK_BOT_TOKEN to the Bot User OAuth Token, under OAuth & Permissions at {_APPS}"
)


class SlackSetup(Setup[SlackSettings]):
    async def check_credentials(self) -> Sequence[Finding]:
        api = Api(self.settings, self.pool)
        try:
            me = await api.respond("auth.test")
        except Unauthorized as error:
            return [Finding(f"Slack refuses the bot token ({error})", _BOT_TOKEN_FIX)]
        if not me.get("bot_id"):
            return [Finding("the token is a person's, not a bot's", _BOT_TOKEN_FIX)]
        findings = [Finding(f"@{me.get('user')} in the workspace {me.get('team')}")]
        if (listed := me.headers.get("x-oauth-scopes")) is not None:
            granted = listed.replace(",", " ").split()
            findings += [
                Finding(
                    f"without the scope {scope}, the bot cannot {purpose}",
                    f"add it under OAuth & Permissions at {_APPS}, and reinstall the app",
                )
                for scope, purpose in SCOPES.items()
                if scope not in granted
            ]
        if self.settings.app_token:
            findings.append(await _check_app_token(api, self.settings.app_token.get_secret_value()))
        return findings

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        if self.settings.app_token or url:
            return [self._directions(url)]
        return [
            Finding(
                "events arrive by webhook, at an address that is not known here: set "
                "THREADLINE_PUBLIC_URL, use `serve --tunnel`, or set SLACK_APP_TOKEN",
                is_note=True,
            )
        ]

    async def register(self, url: str, take_over: bool) -> Finding:
        return self._directions(url)

    def _directions(self, url: str | None) -> Finding:
        """A bot token can neither read nor change its app's addresses."""
        if self.settings.app_token:
            return Finding("events arrive by Socket Mode, which needs no public address")
        return Finding(
            f"at {_APPS}, the Request URL under both Event Subscriptions and "
            f"Interactivity & Shortcuts must be {url}",
            is_note=True,
        )


async def _check_app_token(api: Api, token: str) -> Finding:
    try:
        await api.call("apps.connections.open", token=token)
    except (Unauthorized, Permanent) as error:
        return Finding(
            f"Slack refuses the app-level token ({error})",
            "set SLACK_APP_TOKEN to an App-Level Token with connections:write, under Basic "
            f"Information at {_APPS}, and turn Socket Mode on",
        )
    return Finding("the app-level token can open Socket Mode")
