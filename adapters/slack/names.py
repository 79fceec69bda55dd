"""People's display names, which events do not carry."""

import time
from collections import deque
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from adapters.cache import Cache
from adapters.contract.errors import PlatformError, Wait
from adapters.contract.inbound import Sender
from adapters.slack.api import Api, Refused
from adapters.slack.messages import Profile

_KEEP_SECONDS = 6 * 3600
_LOOKUPS_A_MINUTE = 90


class _User(Profile):
    profile: Profile = Profile()


class _Info(BaseModel):
    user: _User


class Names:
    """Best effort: past the quota, or without `users:read`, a sender simply stays unnamed."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known = Cache[str](_KEEP_SECONDS)
        self._lookups: deque[float] = deque(maxlen=_LOOKUPS_A_MINUTE)
        self._resume_at = 0.0

    async def describe(self, sender: Sender) -> Sender:
        if sender.name or sender.is_bot:
            return sender
        name = self._known.get(sender.id)
        if name is None and self._may_ask():
            with suppress(PlatformError, ValidationError):
                name = await self._ask(sender.id)
                self._known.put(sender.id, name)
        return sender.model_copy(update={"name": name or ""})

    def _may_ask(self) -> bool:
        now = time.monotonic()
        spent = len(self._lookups) == _LOOKUPS_A_MINUTE and self._lookups[0] > now - 60
        return not spent and now >= self._resume_at

    async def _ask(self, user_id: str) -> str:
        self._lookups.append(time.monotonic())
        try:
            user = _Info.model_validate(await self._api.call("users.info", user=user_id)).user
        except PlatformError as error:
            if isinstance(error, Refused) and error.code == "user_not_found":
                return ""
            wait = error.seconds if isinstance(error, Wait) else None
            self._resume_at = time.monotonic() + (wait or 60)
            raise
        return user.profile.label or user.label
