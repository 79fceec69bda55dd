"""The HTTP API. It is off, and its routes are not imported, until THREADLINE_API_TOKEN is set."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from starlette.routing import BaseRoute

from gateway.api import outbound, runs
from gateway.queue.job import Handler
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.node import Gateway


def routes(settings: Settings) -> list[BaseRoute]:
    if not settings.api_token:
        return []
    from gateway.api import router

    return router.routes(settings)


def handlers(gateway: "Gateway") -> dict[str, Handler]:
    """Also without a token: another node may have taken the request."""
    return {
        runs.KIND: runs.RunHandler(gateway.services, gateway.database),
        outbound.KIND: outbound.Outbox(gateway.services, gateway.database),
    }


@asynccontextmanager
async def running(gateway: "Gateway") -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        if gateway.settings.api_token:
            from gateway.api import router

            for extra in router.extras().values():
                await stack.enter_async_context(extra.running(gateway))
        yield
