"""Calls to the Web API, with every failure turned into an error kind."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.contract import errors
from adapters.contract.errors import PlatformError
from adapters.downloads import Hosts
from adapters.network import connection_failure, retry_after, status_failure
from adapters.pool import Pool
from adapters.slack.settings import SlackSettings

# Bolt and the SDK write whole payloads to their logs.
SILENT = logging.Logger("slack", logging.CRITICAL + 1)

# These take no JSON body: their arguments go in the query string.
_QUERY_VERBS = {
    "apps.connections.open": "POST",
    "auth.test": "POST",
    "chat.delete": "POST",
    "conversations.replies": "GET",
    "files.completeUploadExternal": "POST",
    "files.getUploadURLExternal": "POST",
    "files.info": "GET",
    "users.info": "GET",
}
_CODES: dict[type[PlatformError], str] = {
    errors.Throttled: "ratelimited rate_limited",
    errors.Wait: "service_unavailable request_timeout team_added_to_org org_login_required",
    errors.Unauthorized: "invalid_auth not_authed token_revoked token_expired account_inactive "
    "not_allowed_token_type message_limit_exceeded",
    errors.ServerFault: "internal_error fatal_error",
    errors.TooLong: "msg_too_long msg_blocks_too_long msg_blocks_too_many",
    errors.BadMarkup: "invalid_blocks invalid_blocks_format",
    # Not `Stopped`: an event follows, which says whether that person may stop the run.
    errors.StreamClosed: "message_not_in_streaming_state stopped_by_user",
}
_KINDS = {code: kind for kind, codes in _CODES.items() for code in codes.split()}


class Refused(errors.Permanent):
    """Slack said no for a reason that only the caller can weigh."""

    def __init__(self, reason: str, code: str) -> None:
        super().__init__(reason)
        self.code = code


class Api:
    def __init__(self, settings: SlackSettings, pool: Pool) -> None:
        self.pool = pool
        self.token = settings.bot_token.get_secret_value()
        self.file_hosts = Hosts(
            (".slack.com", ".slack-files.com", ".slack-edge.com"), (settings.api_url,)
        )
        # The SDK's default handler sends again after a dropped connection, which can double a post.
        self.client = AsyncWebClient(
            self.token, settings.api_url, session=pool.session, logger=SILENT, retry_handlers=[]
        )
        self.client.proxy = None  # It would take one from the environment, unlike the pool.

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        data = (await self.respond(method, **arguments)).data
        if not isinstance(data, dict):
            raise errors.ServerFault(f"{method}: the response is not a JSON object")
        return data

    async def create(self, method: str, **arguments: Any) -> str:
        """Call a method that makes a message, and return the message's `ts`."""
        ts = (await self.call(method, **arguments)).get("ts")
        if not isinstance(ts, str):
            raise errors.OutcomeUnknown(f"{method}: the response names no message")
        return ts

    async def respond(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        try:
            if verb := _QUERY_VERBS.get(method):
                return await self.client.api_call(method, http_verb=verb, params=arguments)
            return await self.client.api_call(method, json=arguments)
        except SlackApiError as error:
            response = error.response
            if isinstance(response, aiohttp.ClientResponse):  # Its JSON was broken.
                raise _failure(method, response.status, response.headers, None) from None
            raise _failure(method, response.status_code, response.headers, response.data) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise connection_failure(error) from None
        except AttributeError, UnicodeError:  # How the SDK meets a 200 of another shape.
            raise errors.ServerFault(f"{method}: the response is not a JSON object") from None


def _failure(method: str, status: int, headers: Mapping[str, str], body: object) -> PlatformError:
    fields = body if isinstance(body, dict) else {}
    code = _identifier(fields.get("error"))
    reason = f"{method}: {code or 'no reason given'}"
    kind = _KINDS.get(code)
    if kind is errors.Throttled:
        return errors.Throttled(reason, retry_after(headers), method)
    if status != 200:
        return status_failure(status, headers, reason, method)
    if code == "missing_scope":
        reason += f" {_identifier(fields.get('needed'))}"
        if method.startswith("chat."):  # No answer can go out until the app is reinstalled.
            return errors.Unauthorized(reason)
    if kind:
        return kind(reason)
    return Refused(reason, code) if code else errors.ServerFault(reason)


def _identifier(value: object) -> str:
    """Only what looks like an error code or a scope may reach the log."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w:.,]{1,200}", value) else ""
