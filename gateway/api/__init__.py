"""The HTTP API. It is off, and nothing of it is imported, until THREADLINE_API_TOKEN is set."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, cast

from starlette.routing import BaseRoute

from gateway.queue.job import Handler, Job
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.node import Gateway

# The kinds of its jobs.
REQUEST_KIND = "api request"
MESSAGE_KIND = "api message"


def routes(settings: Settings) -> list[BaseRoute]:
    if not settings.api_token:
        return []
    from gateway.api import router

    return router.routes(settings)


def handlers(gateway: Gateway) -> dict[str, Handler]:
    """Also without a token: another node may have taken the request."""

    def runs() -> Handler:
        from gateway.api.runs import RunHandler

        return RunHandler(gateway.services, gateway.database)

    def outbox() -> Handler:
        from gateway.api.outbound import Outbox

        return Outbox(gateway.services, gateway.database)

    return {REQUEST_KIND: _OnFirstUse(runs), MESSAGE_KIND: _OnFirstUse(outbox)}


def handler_of(gateway: Gateway, kind: str) -> Handler:
    return cast(_OnFirstUse, gateway.workers.handlers[kind]).handler()


class _OnFirstUse(Handler):
    def __init__(self, build: Callable[[], Handler]) -> None:
        self.handler = cache(build)

    async def handle(self, job: Job) -> None:
        await self.handler().handle(job)

    async def give_up(self, job: Job) -> None:
        await self.handler().give_up(job)


@asynccontextmanager
async def running(gateway: Gateway) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        if gateway.settings.api_token:
            from gateway.api import extras

            for extra in extras.installed().values():
                await stack.enter_async_context(extra.running(gateway))
        yield
