"""Gmail for `init` and `doctor`. Pub/Sub needs Cloud credentials, so its steps are printed."""

import shlex
from collections.abc import Callable, Mapping, Sequence

from adapters.contract.errors import Permanent, Throttled, Unauthorized, Wait
from adapters.contract.setup import Finding, Setup
from adapters.gmail import consent
from adapters.gmail.api import Api
from adapters.gmail.settings import GmailSettings
from adapters.pool import Pool

_WHOLE_MAILBOX = {"https://mail.google.com/", "https://www.googleapis.com/auth/gmail.modify"}
_SENDING = {*_WHOLE_MAILBOX, consent.SEND, "https://www.googleapis.com/auth/gmail.compose"}
_READING = {*_WHOLE_MAILBOX, consent.READ}
_CONSENT_AGAIN = "run `threadline init` to consent again"
_POLLING = Finding("the mailbox is polled, which needs no public address")


class GmailSetup(Setup[GmailSettings]):
    def __init__(self, settings: GmailSettings, pool: Pool) -> None:
        super().__init__(settings, pool)
        self._api = Api(settings, pool)

    async def check_credentials(self) -> Sequence[Finding]:
        try:
            profile = await self._api.profile()
        except Unauthorized as error:
            fix = f"check GMAIL_CLIENT_ID and GMAIL_CLIENT_SECRET, then {_CONSENT_AGAIN}"
            return [Finding(f"Google refuses the credentials ({error})", fix)]
        granted = self._api.tokens.scopes
        return [
            Finding(f"signed in as {profile.email_address}"),
            *(
                Finding(f"the token may not {act} mail", f"{_CONSENT_AGAIN}, and tick every box")
                for act, scopes in (("read", _READING), ("send", _SENDING))
                if granted and scopes.isdisjoint(granted)
            ),
        ]

    async def check_webhook(self, url: str | None) -> Sequence[Finding]:
        topic = self.settings.topic
        if not topic:
            return [_POLLING]
        if not (url or self.settings.push_audience):
            fix = "set THREADLINE_PUBLIC_URL or GMAIL_PUSH_AUDIENCE, or unset GMAIL_TOPIC to poll"
            return [Finding("the audience of pushes is not known, so all are refused", fix)]
        try:
            # No call reads a watch. This one at most renews what `serve` keeps up anyway.
            await self._api.watch(topic)
        except Throttled, Unauthorized:
            raise
        except (Permanent, Wait) as error:
            fix = (
                "create the topic in the OAuth client's project, and give "
                "gmail-api-push@system.gserviceaccount.com the Pub/Sub Publisher role on it"
            )
            return [Finding(f"Gmail cannot publish to {topic} ({error})", fix)]
        return [Finding(f"Gmail publishes to {topic}; its subscription cannot be seen from here")]

    async def register(self, url: str, take_over: bool) -> Finding:
        if not self.settings.topic:
            return _POLLING
        command = [
            *("gcloud", "pubsub", "subscriptions", "modify-push-config", "SUBSCRIPTION"),
            f"--push-endpoint={url}",
            f"--push-auth-service-account={self.settings.push_service_account}",
            f"--push-auth-token-audience={self.settings.push_audience or url}",
        ]
        text = f"point the topic's push subscription here: {shlex.join(command)}"
        return Finding(text, is_note=True)

    @classmethod
    async def obtain(
        cls, values: Mapping[str, str], pool: Pool, visit: Callable[[str], None]
    ) -> Mapping[str, str]:
        return {"refresh_token": await consent.refresh_token(values, pool, visit)}
