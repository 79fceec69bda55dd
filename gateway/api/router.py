"""Every route of the API, behind the guard."""

import asyncio
from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from gateway.api import agui, messages, openapi, rest, threads
from gateway.api.endpoint import Json, refused
from gateway.api.guard import Guarded
from gateway.api.socket import serve_socket
from gateway.settings import Settings

_ENDPOINTS = [*rest.ENDPOINTS, *agui.ENDPOINTS, *threads.ENDPOINTS, *messages.ENDPOINTS]
# Each is the name of an extra, of its SDK's package, of our module and of its path.
_EXTRAS = ("mcp", "a2a")
_document = cache(partial(openapi.document, _ENDPOINTS))


def routes(settings: Settings) -> list[BaseRoute]:
    return [Guarded(route, settings) for route in _routes(settings)]


def extras() -> dict[str, ModuleType]:
    """Those that are installed."""
    return {name: import_module(f"gateway.api.{name}") for name in _EXTRAS if find_spec(name)}


def _routes(settings: Settings) -> Iterator[BaseRoute]:
    for each in _ENDPOINTS:
        yield Route(each.path, each.respond, methods=[each.method])
    yield Route("/api/v1/openapi.json", _describe)
    yield Route("/openapi.json", _describe)
    yield WebSocketRoute("/ws", serve_socket)
    installed = extras()
    for name in _EXTRAS:
        if module := installed.get(name):
            yield from module.routes(settings)
        else:
            for path in (f"/{name}", f"/{name}/{{rest:path}}"):
                yield Route(path, partial(_not_installed, name), methods=["GET", "POST", "DELETE"])


async def _describe(request: Request) -> Response:
    servers = [{"url": request.scope.get("root_path") or "/"}]
    return Json(await asyncio.to_thread(_document) | {"servers": servers})


async def _not_installed(extra: str, request: Request) -> Response:
    return refused(501, f"This needs the {extra} extra: pip install 'threadline[{extra}]'")
