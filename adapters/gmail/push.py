"""Pub/Sub pushes. Their token does not cover the body, so a push is only ever a wake-up."""

import jwt

from adapters.contract.adapter import Host, Webhook
from adapters.contract.errors import WebhookRefused
from adapters.gmail.api import decode
from adapters.gmail.resources import Profile
from adapters.gmail.settings import GmailSettings
from adapters.signing_keys import SigningKeys

_ISSUERS = ("https://accounts.google.com", "accounts.google.com")
_CLOCK_SKEW = 60


class PushVerifier:
    def __init__(self, settings: GmailSettings, host: Host) -> None:
        self._settings = settings
        self._host = host
        self._keys = SigningKeys(host.pool, settings.keys_url)

    async def verify(self, webhook: Webhook) -> None:
        account = self._settings.push_service_account
        audience = self._settings.push_audience or self._host.webhook_url
        if not account:
            raise WebhookRefused(401, "push is off: GMAIL_PUSH_SERVICE_ACCOUNT is not set")
        if not audience:
            raise WebhookRefused(401, "push needs GMAIL_PUSH_AUDIENCE or THREADLINE_PUBLIC_URL")
        scheme, _, token = webhook.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.isascii():
            raise WebhookRefused(401, "the push has no bearer token")
        try:
            key = await self._keys.get(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token,
                key.public_key,
                algorithms=["RS256"],
                audience=audience,
                issuer=_ISSUERS,
                leeway=_CLOCK_SKEW,
                options={"require": ["exp"]},
            )
        except jwt.PyJWTError as error:
            raise WebhookRefused(401, f"the token is refused ({type(error).__name__})") from None
        # Any Google customer can get a token for our audience, so this is the real gate.
        is_ours = str(claims.get("email")).lower() == account.lower()
        if not is_ours or claims.get("email_verified") is not True:
            raise WebhookRefused(401, "the token is not that of GMAIL_PUSH_SERVICE_ACCOUNT")


def notification(webhook: Webhook) -> Profile | None:
    """Which mailbox has changed and how far, if the push says."""
    match webhook.json():
        case {"message": {"data": str(data)}}:
            try:
                return Profile.model_validate_json(decode(data))
            except ValueError:
                return None
    return None
