"""A public address through ngrok: the agent that already serves our port, or else its SDK."""

import inspect
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Annotated, Any
from urllib.parse import urlsplit

import aiohttp
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from adapters.contract.settings import SecureUrl, is_loopback
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.terminal.escapes import printable
from gateway.variables import Variables

log = logging.getLogger(__name__)
INSTALL = "pip install 'threadline[ngrok]'"


def _bare_domain(domain: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.-]+", domain):
        raise ValueError("must be the domain alone, with no https:// or path")
    return domain


class TunnelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    authtoken: SecretStr | None = Field(
        None, description="the token at https://dashboard.ngrok.com/get-started/your-authtoken"
    )
    domain: Annotated[str, AfterValidator(_bare_domain)] | None = Field(
        None, description="the account's fixed domain, such as abc123.ngrok-free.dev"
    )
    agent_api: SecureUrl = Field(
        "http://127.0.0.1:4040", description="the address of a running ngrok agent's own API"
    )


NGROK = Variables(TunnelSettings, "NGROK_")


@asynccontextmanager
async def tunnel(environment: Mapping[str, str], host: str, port: int) -> AsyncIterator[str]:
    """The public address of `host:port`, for as long as the block lasts."""
    settings = NGROK.load(environment)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if url := await _running_agents_url(settings.agent_api, host, port):
        log.info("Using the running ngrok agent's tunnel at %s", url)
        yield url
        return
    listener = await _forward(settings, host, port)
    try:
        log.info("Opened a tunnel at %s", listener.url())
        yield listener.url()
    finally:
        # A tunnel that has broken is closed already.
        with suppress(Exception):
            await listener.close()


class _Upstream(BaseModel):
    addr: str = ""


class _Tunnel(BaseModel):
    public_url: str = ""
    config: _Upstream = _Upstream()

    def leads_to(self, host: str, port: int) -> bool:
        address = self.config.addr
        upstream = urlsplit(address if "://" in address else f"//{address}")
        name = upstream.hostname or ""
        same_host = name == host or (is_loopback(name) and is_loopback(host))
        return self.public_url.startswith("https://") and same_host and upstream.port == port


class _Listing(BaseModel):
    tunnels: list[_Tunnel]


async def _running_agents_url(api: str, host: str, port: int) -> str | None:
    # Nothing may be listening there, or something that is not ngrok.
    with suppress(aiohttp.ClientError, TimeoutError, ValueError):
        async with aiohttp.request(
            "GET",
            f"{api.rstrip('/')}/api/tunnels",
            timeout=aiohttp.ClientTimeout(total=2),
            allow_redirects=False,
        ) as response:
            tunnels = _Listing.model_validate_json(await response.read()).tunnels
        return next((each.public_url for each in tunnels if each.leads_to(host, port)), None)
    return None


async def _forward(settings: TunnelSettings, host: str, port: int) -> Any:
    other_way = f"or run `ngrok http {port}` first"
    try:
        ngrok = import_module("ngrok")
    except ImportError:
        raise OperatorError(
            f"--tunnel needs the ngrok extra: run `{INSTALL}`, {other_way}."
        ) from None
    if not settings.authtoken:
        where = TunnelSettings.model_fields["authtoken"].description
        raise OperatorError(f"--tunnel needs NGROK_AUTHTOKEN: set it to {where}, {other_way}.")
    token = settings.authtoken.get_secret_value()
    keep_out_of_logs([token])
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    options = {"domain": settings.domain} if settings.domain else {}
    try:
        # Whatever its type stubs say, the SDK returns an awaitable inside an event loop.
        listener = ngrok.forward(address, authtoken=token, **options)
        return await listener if inspect.isawaitable(listener) else listener
    # The SDK has no error class of its own, and quotes a bad token.
    except Exception as error:
        cause = re.sub(" +", " ", printable(" ".join(map(str, error.args)))).strip(" .")
        raise OperatorError(
            f"ngrok opened no tunnel: {cause}. Check NGROK_AUTHTOKEN and NGROK_DOMAIN."
        ) from None
