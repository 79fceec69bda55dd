"""The life of a `serve` process: from its settings to the signal that ends it."""

import asyncio
import errno
import logging
import signal
import socket
from collections.abc import Mapping
from contextlib import AsyncExitStack

import uvloop
from starlette.applications import Starlette

from gateway import footprint
from gateway.app import create_app
from gateway.config import Config
from gateway.environment import read_environment
from gateway.errors import ConfigError, OperatorError
from gateway.logs import configure_logging
from gateway.onboarding.registration import registering
from gateway.server import serving

log = logging.getLogger(__name__)


def run_gateway(
    host: str, port: int, *, with_tunnel: bool, take_over: bool, role: str | None
) -> None:
    footprint.spare_imports()
    configure_logging()
    environment = read_environment() | ({"THREADLINE_ROLE": role} if role else {})
    app = create_app(environment=environment)
    config: Config = app.state.config
    require_a_way_in(config)
    if config.settings.role == "worker" and (with_tunnel or take_over):
        raise OperatorError("A worker takes no webhooks: give --tunnel and --take-over to ingress.")
    configure_logging(config.settings.log_level, config.settings.log_format)
    with listen(host, port) as listener:
        footprint.migrate_apart(config.settings)
        uvloop.run(_serve(app, listener, environment, with_tunnel, take_over))


def require_a_way_in(config: Config) -> None:
    if not (config.accounts or config.settings.api_token):
        raise ConfigError(
            "No platform is set up. Run `threadline init`, "
            "or set THREADLINE_API_TOKEN to serve the HTTP API alone."
        )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise OperatorError(
            f"Cannot listen on {host}:{port}: {cause}. Try another {option}."
        ) from None


async def until_signalled() -> None:
    """Wait for Ctrl-C or SIGTERM. A second one then ends the process at once."""
    loop, signalled = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, signalled.set)
    await signalled.wait()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)


async def _serve(
    app: Starlette,
    listener: socket.socket,
    environment: Mapping[str, str],
    with_tunnel: bool,
    take_over: bool,
) -> None:
    host, port = listener.getsockname()[:2]
    async with AsyncExitStack() as stack:
        if with_tunnel:
            from gateway.onboarding.tunnel import tunnel

            # The tunnel opens only for sound settings, but the accounts must know its address.
            url = await stack.enter_async_context(tunnel(environment, host, port))
            app = create_app(environment={**environment, "THREADLINE_PUBLIC_URL": url})
        await stack.enter_async_context(serving(app, listener))
        gateway = app.state.gateway
        paths = []
        if gateway.settings.role != "worker":
            accounts = gateway.accounts.values()
            paths += [f"/webhooks/{each.name}" for each in accounts if each.settings.uses_webhook]
            paths += ["/api/v1"] if gateway.settings.api_token else []
            await stack.enter_async_context(
                registering(gateway, is_tunnel=with_tunnel, take_over=take_over)
            )
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        footprint.calm_the_collector()
        log.info("Listening on http://%s: %s", address, ", ".join(paths) or "/healthz")
        await until_signalled()
        log.info("Finishing the running replies")
