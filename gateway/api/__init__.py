"""The HTTP API. It is off, and none of it is imported, until THREADLINE_API_TOKEN is set."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from starlette.routing import BaseRoute

from gateway.queue.job import Handler
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.node import Gateway


def routes(settings: Settings) -> list[BaseRoute]:
    return []


def handlers(gateway: "Gateway") -> dict[str, Handler]:
    return {}


@asynccontextmanager
async def running(gateway: "Gateway") -> AsyncIterator[None]:
    yield
