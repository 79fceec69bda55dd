"""OAuth consent for an installed app: a loopback redirect, with PKCE."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Callable, Mapping
from urllib.parse import urlencode

from aiohttp import web

from adapters.contract.adapter import same_secret
from adapters.contract.errors import Unauthorized
from adapters.gmail.settings import Endpoints
from adapters.pool import Pool
from adapters.rest import json_object, request

READ = "https://www.googleapis.com/auth/gmail.readonly"
SEND = "https://www.googleapis.com/auth/gmail.send"

_PATIENCE = 600


async def refresh_token(values: Mapping[str, str], pool: Pool, visit: Callable[[str], None]) -> str:
    endpoints = Endpoints.model_validate(
        {name: values[name] for name in ("consent_url", "token_url") if values.get(name)}
    )
    if not (values.get("client_id") and values.get("client_secret")):
        raise Unauthorized("consent needs GMAIL_CLIENT_ID and GMAIL_CLIENT_SECRET")
    verifier = secrets.token_urlsafe(64)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    query = {
        "client_id": values["client_id"],
        "response_type": "code",
        "scope": f"{READ} {SEND}",
        "code_challenge": challenge.decode().rstrip("="),
        "code_challenge_method": "S256",
        # Without both, a second consent gives no refresh token.
        "access_type": "offline",
        "prompt": "consent",
    }
    code, redirect = await _ask(endpoints.consent_url, query, visit)
    grant = {
        "grant_type": "authorization_code",
        "client_id": values["client_id"],
        "client_secret": values["client_secret"],
        "code": code,
        "code_verifier": verifier,
        "redirect_uri": redirect,
    }
    response = await request(pool, "POST", endpoints.token_url, data=grant)
    token = json_object(response).get("refresh_token")
    if not isinstance(token, str):
        raise Unauthorized(
            f"Google gave no refresh token (HTTP {response.status_code}): "
            "check GMAIL_CLIENT_ID and GMAIL_CLIENT_SECRET"
        )
    return token


async def _ask(url: str, query: dict[str, str], visit: Callable[[str], None]) -> tuple[str, str]:
    """Send a person to the consent page, and return the code and the address that received it."""
    state = secrets.token_urlsafe(32)
    codes: asyncio.Queue[str] = asyncio.Queue()

    async def returned(request: web.BaseRequest) -> web.Response:
        if not same_secret(request.query.get("state", ""), state):
            return web.Response(status=400, text="This is not the consent that is awaited.")
        codes.put_nowait(request.query.get("code", ""))
        return web.Response(text="You can close this page and return to the terminal.")

    runner = web.ServerRunner(web.Server(returned, access_log=None), shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        redirect = f"http://127.0.0.1:{runner.addresses[0][1]}/"
        visit(f"{url}?{urlencode({**query, 'redirect_uri': redirect, 'state': state})}")
        code = await asyncio.wait_for(codes.get(), _PATIENCE)
    except TimeoutError:
        raise Unauthorized(f"no consent was given in {_PATIENCE // 60} minutes") from None
    finally:
        await runner.cleanup()
    if not code:
        raise Unauthorized("consent was refused")
    return code, redirect
