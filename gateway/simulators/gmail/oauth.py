"""Google's consent page and token endpoint."""

import hashlib
import secrets
import time
from collections.abc import Mapping

from aiohttp import web
from yarl import URL

from gateway.simulators.gmail.errors import invalid, refusal
from gateway.simulators.gmail.mailbox import encode
from gateway.simulators.simulator import Refusal

CLIENT_ID = "100-simulated.apps.googleusercontent.com"
CLIENT_SECRET = "simulated-client-secret"
REFRESH_TOKEN = "simulated-refresh-token"

_SCOPE = "https://www.googleapis.com/auth/gmail."
_LIFETIME = 3599


class OAuth:
    def __init__(self) -> None:
        self.grants = {REFRESH_TOKEN: f"{_SCOPE}modify"}
        """The scopes of each refresh token."""
        self.consents = True
        """What the person at the consent page decides."""
        self.access_tokens: dict[str, tuple[str, float]] = {}
        self._codes: dict[str, Mapping[str, str]] = {}

    def consent(self, query: Mapping[str, str]) -> web.Response:
        redirect = URL(query.get("redirect_uri", ""))
        if query.get("client_id") != CLIENT_ID or query.get("response_type") != "code":
            raise invalid("invalid_client")
        if redirect.host not in ("127.0.0.1", "localhost"):
            raise invalid("redirect_uri_mismatch")
        code = secrets.token_hex(8)
        self._codes[code] = query
        outcome = {"code": code} if self.consents else {"error": "access_denied"}
        location = redirect.with_query({**outcome, "state": query.get("state", "")})
        return web.Response(status=302, headers={"Location": str(location)})

    def token(self, form: Mapping[str, str]) -> web.Response:
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            raise _refused(401, "invalid_client")
        body = {}
        if form.get("grant_type") == "authorization_code":
            asked = self._redeem(form)
            scopes = asked.get("scope", "")
            if asked.get("access_type") == "offline":
                body["refresh_token"] = secrets.token_hex(16)
                self.grants[body["refresh_token"]] = scopes
        elif form.get("grant_type") == "refresh_token" and form.get("refresh_token") in self.grants:
            scopes = self.grants[form["refresh_token"]]
        else:
            raise _refused(400, "invalid_grant")
        token = f"ya29.{secrets.token_hex(16)}"
        self.access_tokens[token] = (scopes, time.time() + _LIFETIME)
        issued = {"access_token": token, "expires_in": _LIFETIME, "token_type": "Bearer"}
        return web.json_response({**body, **issued, "scope": scopes})

    def _redeem(self, form: Mapping[str, str]) -> Mapping[str, str]:
        asked = self._codes.pop(form.get("code", ""), {})
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = {
            "redirect_uri": form.get("redirect_uri"),
            "code_challenge": encode(digest).rstrip("="),
            "code_challenge_method": "S256",
        }
        if any(asked.get(name) != value for name, value in proof.items()):
            raise _refused(400, "invalid_grant")
        return asked

    def authorize(self, request: web.Request, sending: bool) -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        scopes, expiry = self.access_tokens.get(token, ("", 0))
        if time.time() >= expiry:
            raise refusal(401, "authError", "Invalid Credentials")
        enough = {f"{_SCOPE}modify", f"{_SCOPE}{'send' if sending else 'readonly'}"}
        if enough.isdisjoint(scopes.split()):
            raise refusal(403, "insufficientPermissions", "Insufficient Permission")


def _refused(status: int, code: str) -> Refusal:
    return Refusal(code, web.json_response({"error": code}, status=status))
