"""Every route of the API, behind the guard."""

import asyncio
from collections.abc import Iterator
from functools import cache, partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from gateway.api import agui, extras, messages, openapi, rest, threads
from gateway.api.endpoint import JsonResponse, refused
from gateway.api.guard import Guarded
from gateway.api.socket import serve_socket
from gateway.settings import Settings

_ENDPOINTS = [*rest.ENDPOINTS, *agui.ENDPOINTS, *threads.ENDPOINTS, *messages.ENDPOINTS]
_document = cache(partial(openapi.document, _ENDPOINTS))


def routes(settings: Settings) -> list[BaseRoute]:
    return [Guarded(route, settings) for route in _routes(settings)]


def _routes(settings: Settings) -> Iterator[BaseRoute]:
    for each in _ENDPOINTS:
        yield Route(each.path, each.respond, methods=[each.method])
    yield Route("/api/v1/openapi.json", _describe)
    yield Route("/openapi.json", _describe)
    yield WebSocketRoute("/ws", serve_socket)
    installed = extras.installed()
    for name in extras.NAMES:
        if module := installed.get(name):
            yield from module.routes(settings)
        else:
            for path in (f"/{name}", f"/{name}/{{rest:path}}"):
                yield Route(path, partial(_not_installed, name), methods=["GET", "POST", "DELETE"])


async def _describe(request: Request) -> Response:
    servers = [{"url": request.scope.get("root_path") or "/"}]
    return JsonResponse(await asyncio.to_thread(_document) | {"servers": servers})


async def _not_installed(extra: str, request: Request) -> Response:
    return refused(501, f"This needs the {extra} extra: pip install 'threadline[{extra}]'")
