"""Check that a webhook call comes from Webex."""

import hmac

from adapters.contract.adapter import Webhook, same_secret
from adapters.contract.errors import WebhookRefused

_ALGORITHMS = {"SHA-256": "sha256", "SHA-512": "sha512"}


def verify(webhook: Webhook, secret: str) -> None:
    claims = _claims(webhook)
    if not claims:
        raise WebhookRefused(401, "the call is not signed: register the webhook with its secret")
    for algorithm, claimed in claims.items():
        expected = hmac.new(secret.encode(), webhook.body, algorithm).hexdigest()
        if not same_secret(claimed.strip().lower(), expected):
            raise WebhookRefused(401, "the signature does not match WEBEX_WEBHOOK_SECRET")


def _claims(webhook: Webhook) -> dict[str, str]:
    """Digests by algorithm. Where the newer header is present, SHA-1 is never fallen back on."""
    newer = webhook.headers.get("x-webex-signature")
    if newer is None:
        older = webhook.headers.get("x-spark-signature")
        return {"sha1": older} if older else {}
    parts = (part.strip().partition("=") for part in newer.split(","))
    return {_ALGORITHMS[name]: digest for name, _, digest in parts if name in _ALGORITHMS}
