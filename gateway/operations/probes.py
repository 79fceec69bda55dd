"""`/healthz`, `/readyz` and `/metrics`."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from gateway.settings import Settings


def routes(settings: Settings) -> list[Route]:
    return [Route("/healthz", _alive)]


async def _alive(request: Request) -> Response:
    return PlainTextResponse("ok")
