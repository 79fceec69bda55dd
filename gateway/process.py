"""The life of a `serve` process: from its settings to the signal that ends it."""

import asyncio
import logging
import signal
import socket

import uvloop
from starlette.applications import Starlette

from gateway.app import create_app
from gateway.config import Config, ConfigError
from gateway.errors import OperatorError
from gateway.logs import configure_logging
from gateway.server import serving

log = logging.getLogger(__name__)


def run_gateway(host: str, port: int) -> None:
    configure_logging()
    app = create_app()
    config: Config = app.state.config
    if not config.accounts:
        raise ConfigError("No platform is set up. Run `threadline init`, or see .env.example.")
    configure_logging(config.settings.log_level, config.settings.log_format)
    uvloop.run(_serve(app, listen(host, port)))


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise OperatorError(
            f"Cannot listen on {host}:{port}: {cause}. Try another --port."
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


async def _serve(app: Starlette, listener: socket.socket) -> None:
    async with serving(app, listener):
        host, port = listener.getsockname()[:2]
        paths = ", ".join(f"/webhooks/{name}" for name in app.state.gateway.accounts)
        log.info("Listening on http://%s:%d: %s", host, port, paths)
        await until_signalled()
        log.info("Finishing the running replies")
