"""A2A at /a2a for the first agent, and at /a2a/<name> for each."""

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING, cast

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from gateway.api.extras import load
from gateway.settings import Settings

if TYPE_CHECKING:
    from gateway.node import Gateway

_CARD = "/.well-known/agent-card.json"
_BASES = ("/a2a", "/a2a/{agent}")


def routes(settings: Settings) -> list[BaseRoute]:
    return [
        *(Route(f"{base}{_CARD}", _card) for base in ("", *_BASES)),
        *(Route(base + end, _call, methods=["POST"]) for base in _BASES for end in ("", "/")),
    ]


def running(gateway: Gateway) -> AbstractAsyncContextManager[None]:
    """Nothing outlives a request: tasks are read from the store."""
    return nullcontext()


async def _card(request: Request) -> Response:
    return cast(Response, (await load(f"{__name__}.card")).respond(request))


async def _call(request: Request) -> Response:
    return cast(Response, await (await load(f"{__name__}.handler")).respond(request))
