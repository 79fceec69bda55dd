"""Verify webhooks, and route their payloads and Socket Mode's through Bolt to the store."""

import re
import time
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from slack_bolt.async_app import AsyncApp, AsyncBoltContext, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.authorization.async_authorize import AsyncAuthorize
from slack_sdk.signature import Clock, SignatureVerifier

from adapters.contract.adapter import Acknowledgement, Host, Webhook
from adapters.contract.errors import WebhookRefused
from adapters.contract.inbound import Event
from adapters.slack.api import SILENT, Api
from adapters.slack.clicks import read_press, read_submission
from adapters.slack.messages import implied_team, read_message, read_stop
from adapters.slack.settings import SlackSettings
from adapters.slack.thread import Identity

_ANY = re.compile("")
_Payload = dict[str, Any]


class _Clock(Clock):
    """The process's `time.time`, looked up at each call."""

    def now(self) -> float:
        return time.time()


class _Installation(AsyncAuthorize):
    def __init__(self, me: Identity) -> None:
        self._result = AuthorizeResult(enterprise_id=None, team_id=me.team, bot_user_id=me.user)

    async def __call__(self, **_: Any) -> AuthorizeResult:
        return self._result


class Receiver:
    def __init__(self, settings: SlackSettings, host: Host, api: Api, me: Identity) -> None:
        self._host = host
        self._me = me
        secret = settings.signing_secret
        self._verifier = secret and SignatureVerifier(secret.get_secret_value(), _Clock())
        self._bolt = AsyncApp(
            name="threadline",
            client=api.client,
            logger=SILENT,
            process_before_response=True,
            # Bolt's own would call auth.test inside a request, and drop the event if that failed.
            authorize=_Installation(me),
            # Its middleware checks only after the body is parsed. `receive` checks before.
            request_verification_enabled=False,
            ignoring_self_events_enabled=False,
            attaching_function_token_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        self._bolt.event("message")(self._on_message)
        self._bolt.event("app_mention")(self._on_message)
        self._bolt.event("agent_session_stopped")(self._on_stop)
        self._bolt.block_action(_ANY)(self._on_press)
        self._bolt.view_submission(_ANY)(self._on_submission)

    async def receive(self, webhook: Webhook) -> Acknowledgement:
        if not self._verifier:
            raise WebhookRefused(401, "webhooks are closed, as no signing secret is set")
        timestamp = webhook.headers.get("x-slack-request-timestamp")
        signature = webhook.headers.get("x-slack-signature")
        if not self._verifier.is_valid(webhook.body, timestamp, signature):
            raise WebhookRefused(401, "the signature is wrong, or more than five minutes old")
        return await self.accept(_payload(webhook))

    async def accept(self, payload: _Payload) -> Acknowledgement:
        """Store what an authentic payload holds."""
        events: list[Event] = []
        try:
            # This mode is Bolt's way to take a body that is already parsed.
            request = AsyncBoltRequest(body=payload, mode="socket_mode", context={"found": events})
        except AttributeError, LookupError, TypeError, RecursionError:
            raise WebhookRefused(400, "the payload is not shaped as Slack's are") from None
        response = await self._bolt.async_dispatch(request)
        if response.status == 500:
            raise WebhookRefused(400, "the payload is not shaped as Slack's are")
        # Outside the listeners, where Bolt would swallow a failure to store.
        if events:
            await self._host.submit(events)
        if payload.get("type") == "url_verification":
            return Acknowledgement(response.body, "application/json")
        # Also for Bolt's 404, "no listener", which would make Slack send the event again.
        return Acknowledgement()

    async def _on_message(self, body: _Payload, context: AsyncBoltContext) -> None:
        if message := read_message(body["event"], self._me, implied_team(body)):
            context["found"].append(message)

    async def _on_stop(self, body: _Payload, context: AsyncBoltContext) -> None:
        context["found"].append(read_stop(body, self._me))

    async def _on_press(self, body: _Payload, context: AsyncBoltContext) -> None:
        context["found"].append(read_press(body, self._me))

    async def _on_submission(self, body: _Payload, context: AsyncBoltContext) -> None:
        context["found"].append(read_submission(body, self._me))


def _payload(webhook: Webhook) -> _Payload:
    """Events are JSON. Interactions are a form, with their JSON in one field."""
    if "x-www-form-urlencoded" not in webhook.headers.get("content-type", ""):
        return webhook.json()
    try:
        form = dict(parse_qsl(webhook.body.decode(), max_num_fields=100))
    except ValueError:
        raise WebhookRefused(400, "the body is not a valid form") from None
    return replace(webhook, body=form["payload"].encode()).json() if "payload" in form else form
