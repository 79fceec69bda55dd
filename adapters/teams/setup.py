"""Check a Teams bot's registration, as far as its own credentials can see it."""

from collections.abc import Sequence

from adapters.contract.errors import Unauthorized, Wait
from adapters.contract.setup import REGISTER, Finding, Setup
from adapters.signing_keys import SigningKeys
from adapters.teams.connector import access_tokens
from adapters.teams.settings import TeamsSettings

_ENDPOINT_PLACE = "the Messaging endpoint on the Azure Bot's Configuration page"
_TENANT_FIX = "set TEAMS_TENANT_ID to the Directory (tenant) ID on the app registration's Overview"
_FIXES = {
    "AADSTS7000215": "set TEAMS_APP_PASSWORD to the client secret's Value, not its Secret ID",
    "AADSTS7000222": "the client secret has expired: make a new one for TEAMS_APP_PASSWORD",
    "AADSTS700016": f"check TEAMS_APP_ID, and {_TENANT_FIX}",
    "AADSTS90002": _TENANT_FIX,
}


class TeamsSetup(Setup[TeamsSettings]):
    async def check_credentials(self) -> Sequence[Finding]:
        settings = self.settings
        try:
            await access_tokens(settings, self.pool).get()
        except Unauthorized as error:
            general = "check TEAMS_APP_ID, TEAMS_APP_PASSWORD and TEAMS_TENANT_ID"
            fix = _FIXES.get(str(error).split()[-1], general)
            return [Finding(f"Microsoft refused app {settings.app_id}: {error}", fix)]
        findings = [Finding(f"signed in as app {settings.app_id}")]
        # Microsoft issues tokens for a tenant's domain too, but activities carry only its id.
        if not settings.allow and (not settings.tenant_id or "." in settings.tenant_id):
            fix = f"{_TENANT_FIX}, or list people in TEAMS_ALLOW"
            findings.append(Finding("nobody is admitted, as the bot's tenant id is not known", fix))
        return findings

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        if url is None:
            return [Finding("Teams needs a public address for its webhook", REGISTER)]
        try:
            await SigningKeys(self.pool, self.settings.openid_url).refresh()
        except Wait as error:
            return [Finding(str(error), "check TEAMS_OPENID_URL, and that this host can reach it")]
        return [Finding(f"{_ENDPOINT_PLACE} must be {url}", is_note=True)]

    async def register(self, url: str, take_over: bool) -> Finding:
        return Finding(f"paste {url} as {_ENDPOINT_PLACE}", is_note=True)
