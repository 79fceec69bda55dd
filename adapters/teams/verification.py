"""Prove that an activity comes from Teams."""

from typing import Any

from botframework.connector.auth import (
    ChannelValidation,
    JwtTokenExtractor,
    SimpleCredentialProvider,
)

from adapters.contract.adapter import Webhook
from adapters.contract.errors import WebhookRefused
from adapters.pool import Pool
from adapters.signing_keys import SigningKeys
from adapters.teams.settings import TeamsSettings

_CHANNEL = "msteams"


class Verifier:
    def __init__(self, settings: TeamsSettings, pool: Pool) -> None:
        self.keys = SigningKeys(pool, settings.openid_url)
        self._audience = SimpleCredentialProvider(settings.app_id, "")
        self._extractor = JwtTokenExtractor(
            ChannelValidation.TO_BOT_FROM_CHANNEL_TOKEN_VALIDATION_PARAMETERS,
            settings.openid_url,
            ["RS256"],
        )
        # The SDK's own key source blocks the event loop, and misses a rotated key for a day.
        self._extractor.open_id_metadata = self.keys

    async def activity(self, webhook: Webhook) -> dict[str, Any]:
        """The webhook's body, or `WebhookRefused`."""
        claims = await self._claims(webhook.headers.get("authorization", ""))
        if "exp" not in claims:
            raise WebhookRefused(401, "the token never expires")
        activity = webhook.json()
        # The token does not sign the body, so this is what keeps ours from a stranger's host.
        if not claims.get("serviceurl") or claims["serviceurl"] != activity.get("serviceUrl"):
            raise WebhookRefused(401, "the token is not for the activity's serviceUrl")
        # On a bot's other channels, such as Web Chat, a sender chooses their own id and tenant.
        if activity.get("channelId") != _CHANNEL:
            raise WebhookRefused(401, "the activity is from a channel other than Teams")
        return activity

    async def _claims(self, header: str) -> dict[str, Any]:
        try:
            identity = await self._extractor.get_identity_from_auth_header(header, _CHANNEL)
            await ChannelValidation.validate_identity(identity, self._audience)
        except WebhookRefused:
            raise
        except Exception as error:  # The SDK refuses some tokens with a bare Exception.
            reason = f"the token is not from Teams for this TEAMS_APP_ID ({type(error).__name__})"
            raise WebhookRefused(401, reason) from None
        return dict(identity.claims)
