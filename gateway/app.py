"""The Starlette app."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.routing import Route

from gateway import api
from gateway.agents import require_agent
from gateway.config import load_config, read_environment
from gateway.logs import keep_out_of_logs
from gateway.node import running
from gateway.operations import probes
from gateway.webhooks import receive_webhook


def create_app(*, environment: Mapping[str, str] | None = None) -> Starlette:
    """The gateway, set up from `environment`: by default the process's variables and `.env`.

    Raises `ConfigError` for settings that are missing or malformed.
    """
    config = load_config(read_environment() if environment is None else environment)
    require_agent(config)
    keep_out_of_logs(config.secrets())

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with running(config) as app.state.gateway, api.running(app.state.gateway):
            yield

    routes = [
        Route("/webhooks/{account:path}", receive_webhook, methods=["GET", "POST"]),
        *probes.routes(config.settings),
        *api.routes(config.settings),
    ]
    app = Starlette(routes=routes, lifespan=lifespan)
    app.state.config = config
    return app
