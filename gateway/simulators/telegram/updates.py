"""How updates leave Telegram: the webhook's registration, or the queue behind `getUpdates`."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from gateway.simulators.simulator import Call
from gateway.simulators.telegram.wire import bad_request, refused

_RIVAL = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


class Updates:
    def __init__(self) -> None:
        self.url = ""
        """As registered. Deliveries go to the simulator's `webhook_url` whatever this says."""
        self.secret = "simulated-webhook-secret"
        self.kinds: list[str] = []
        """Empty for all."""
        self.last_error = ""
        self.waiting: list[dict[str, Any]] = []
        self.rival = False
        """Another program polls with the same token, and always wins."""
        self._wake = asyncio.Event()
        self.methods = {
            "getUpdates": self._get_updates,
            "setWebhook": self._set_webhook,
            "deleteWebhook": self._delete_webhook,
            "getWebhookInfo": self._webhook_info,
        }

    def wanted(self, update: dict[str, Any]) -> bool:
        return not self.kinds or any(kind in update for kind in self.kinds)

    def queue(self, update: dict[str, Any]) -> None:
        if update not in self.waiting:
            self.waiting.append(update)
        self._wake.set()

    async def _get_updates(self, call: Call) -> Any:
        if self.url:
            active = "can't use getUpdates method while webhook is active"
            raise refused(409, f"Conflict: {active}; use deleteWebhook to delete the webhook first")
        if self.rival:
            raise refused(409, _RIVAL)
        self.kinds = call.arguments.get("allowed_updates", self.kinds)
        offset = call.arguments.get("offset", 0)
        self.waiting = [each for each in self.waiting if each["update_id"] >= offset]
        self._wake.set()
        self._wake = mine = asyncio.Event()
        if not self.waiting:
            with suppress(TimeoutError):
                await asyncio.wait_for(mine.wait(), min(call.arguments.get("timeout", 0), 50))
        if self._wake is not mine:
            raise refused(409, _RIVAL)
        return self.waiting[: min(call.arguments.get("limit", 100), 100)]

    def _set_webhook(self, call: Call) -> Any:
        url, secret = call.arguments.get("url", ""), call.arguments.get("secret_token", "")
        if urlsplit(url).scheme != "https":
            raise bad_request("bad webhook: An HTTPS URL must be provided for webhook")
        if urlsplit(url).port not in (None, 443, 80, 88, 8443):
            raise bad_request(
                "bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443"
            )
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret):
            raise bad_request("secret token contains unallowed characters")
        self._delete_webhook(call)
        self.url, self.secret = url, secret
        self.kinds = call.arguments.get("allowed_updates", self.kinds)
        return True

    def _delete_webhook(self, call: Call) -> Any:
        self.url = self.last_error = ""
        if call.arguments.get("drop_pending_updates"):
            self.waiting.clear()
        return True

    def _webhook_info(self, call: Call) -> Any:
        optional = {"allowed_updates": self.kinds, "last_error_message": self.last_error}
        return {
            "url": self.url,
            "has_custom_certificate": False,
            "pending_update_count": len(self.waiting),
            **{name: value for name, value in optional.items() if value},
        }
