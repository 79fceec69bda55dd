"""Fetch updates with `getUpdates`, where there is no public address."""

from adapters.contract.errors import Conflict, PlatformError, ServerFault
from adapters.telegram.api import BotApi, Refusal
from adapters.telegram.receiving import Receiver
from adapters.telegram.updates import KINDS

# Below the pool's read timeout.
_HOLD_SECONDS = 25
_SCOPE = "polling"

REMOVE_WEBHOOK = (
    "unset TELEGRAM_POLLING, or take the bot from that webhook with `threadline serve --take-over`"
)


class Poller:
    def __init__(self, api: BotApi, receiver: Receiver) -> None:
        self._api = api
        self._receiver = receiver
        # Not stored: what was never confirmed comes again after a restart, and is known by its key.
        self._offset: int | None = None

    async def poll(self) -> float:
        parameters = {"offset": self._offset, "timeout": _HOLD_SECONDS, "allowed_updates": KINDS}
        updates = await self._api.call("getUpdates", parameters, scope=_SCOPE, meaning=_conflict)
        if not isinstance(updates, list):
            raise ServerFault("getUpdates was answered without a list")
        await self._receiver.take(updates)
        # The next call confirms these. After that no offset is kept, as ids can start afresh.
        ids = [each.get("update_id") for each in updates if isinstance(each, dict)]
        self._offset = max((each + 1 for each in ids if isinstance(each, int)), default=None)
        # The pause keeps a server that never holds a call from being asked in a tight loop.
        return 0.1 if self._offset is None else 0


def _conflict(refusal: Refusal) -> PlatformError | None:
    if refusal.status != 409:
        return None
    if refusal.says("webhook"):
        return Conflict(
            f"HTTP 409 conflict: this bot has a webhook; {REMOVE_WEBHOOK}", scope=_SCOPE
        )
    return Conflict(
        "HTTP 409 conflict: another program polls with this token; stop it", scope=_SCOPE
    )
