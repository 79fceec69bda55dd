"""Microsoft's identity services: the bot's tokens, and the keys that sign webhooks."""

import secrets
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from aiohttp import web

from gateway.simulators.identity import Issuer
from gateway.simulators.simulator import Call, Refusal
from gateway.simulators.teams.errors import refusal

if TYPE_CHECKING:
    from gateway.simulators.teams.simulator import TeamsSimulator

APP_ID = "0a1b2c3d-1111-4222-8333-444455556666"
APP_PASSWORD = "simulated-teams-secret"
TENANT = "7e57a1de-aaaa-4bbb-8ccc-ddddeeeeffff"
SHARED_AUTHORITY = "botframework.com"
_LIFETIME = 3599


class Login:
    def __init__(self, teams: TeamsSimulator) -> None:
        self._teams = teams
        self.issuer = Issuer(endorsements=["msteams", "webchat"])
        self._tokens: dict[str, tuple[str, float]] = {}
        self._webhook_token = ""
        self._webhook_token_until = 0.0

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/.well-known/{document:openidconfiguration|keys}", self._publish),
            web.post("/{authority}/oauth2/v2.0/token", self._issue),
        ]

    def claims(self) -> dict[str, Any]:
        service_url = self._teams.service_url
        return {"iss": "https://api.botframework.com", "aud": APP_ID, "serviceurl": service_url}

    def webhook_token(self) -> str:
        if time.time() >= self._webhook_token_until:
            self._webhook_token = self.issuer.token(self.claims())
            self._webhook_token_until = time.time() + 600
        return self._webhook_token

    def rotate_key(self, *, keep_old: bool = True) -> None:
        self.issuer.rotate(keep_old=keep_old)
        self._webhook_token_until = 0

    def revoke_tokens(self) -> None:
        self._tokens.clear()

    def authorize(self, request: web.Request) -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        authority, expiry = self._tokens.get(token, ("", 0))
        own = TENANT if self._teams.single_tenant else SHARED_AUTHORITY
        if authority != own or time.time() >= expiry:
            raise refusal(401, "Unauthorized", "Authorization has been denied for this request.")

    async def _publish(self, request: web.Request) -> web.Response:
        document = request.match_info["document"]

        async def act() -> web.Response:
            if document == "keys":
                return web.json_response(self.issuer.jwks())
            return web.json_response({"jwks_uri": f"{self._teams.url}/v1/.well-known/keys"})

        return await self._teams.answer(request, Call(document, {}), act)

    async def _issue(self, request: web.Request) -> web.Response:
        form, authority = await request.post(), request.match_info["authority"]

        async def act() -> web.Response:
            _check_grant(form, authority)
            token = secrets.token_hex(16)
            self._tokens[token] = authority, time.time() + _LIFETIME
            return web.json_response(
                {"token_type": "Bearer", "expires_in": _LIFETIME, "access_token": token}
            )

        return await self._teams.answer(request, Call("token", {"authority": authority}), act)


def _check_grant(form: Mapping[str, object], authority: str) -> None:
    scope = "https://api.botframework.com/.default"
    rules = (
        (authority in (TENANT, SHARED_AUTHORITY), 400, "invalid_request", 90002),
        (form.get("grant_type") == "client_credentials", 400, "unsupported_grant_type", 70003),
        (form.get("client_id") == APP_ID, 400, "unauthorized_client", 700016),
        (form.get("client_secret") == APP_PASSWORD, 401, "invalid_client", 7000215),
        (form.get("scope") == scope, 400, "invalid_scope", 70011),
    )
    for kept, status, error, number in rules:
        if not kept:
            body = {"error": error, "error_description": f"AADSTS{number}: The request failed."}
            raise Refusal(error, web.json_response(body, status=status))
