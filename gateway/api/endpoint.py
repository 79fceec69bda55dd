"""One HTTP operation, described once for both the router and the OpenAPI document."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from gateway.api.turns import Turns
from gateway.settings import MIB
from runtime.files import File
from runtime.wire.kernel_replies import error_body

_SMALL_BYTES = 100_000


@dataclass(frozen=True, slots=True)
class Endpoint:
    method: str
    path: str
    respond: Callable[[Request], Awaitable[Response]]
    """Its docstring describes the operation."""
    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    body_type: str = "application/json"
    replies: Mapping[int, type[BaseModel]] = field(default_factory=dict)
    streams: str = ""
    """What its server-sent events hold, if it can answer with them."""
    headers: tuple[str, ...] = ()


class JsonResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        return as_json(content)


def as_json(content: Any) -> bytes:
    return to_json(content, inf_nan_mode="null")


def refused(status: int, message: str, session_id: str | None = None) -> Response:
    headers = {"Retry-After": "5"} if status in (429, 503) else None
    return JsonResponse(error_body(message, session_id), status, headers)


def download(file: File) -> Response:
    """Never as a page, whatever the file says it is."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        "Content-Length": str(len(file.data)),
        "X-Content-Type-Options": "nosniff",
    }
    pieces = (file.data[at : at + MIB] for at in range(0, len(file.data), MIB))
    return StreamingResponse(pieces, 200, headers, quote(file.mime_type, safe="/+"))


def own_address(request: Request) -> str:
    """The public URL, or else the address at which this client reached us."""
    if public := turns_of(request).settings.public_url:
        return public.rstrip("/")
    # A tunnel's word is taken only where it makes the address safer.
    is_secure = request.headers.get("x-forwarded-proto", "").startswith("https")
    scheme = "https" if is_secure else request.url.scheme
    return f"{scheme}://{request.url.netloc}{request.scope.get('root_path', '')}".rstrip("/")


def turns_of(request: Request) -> Turns:
    return Turns.of(request.app.state.gateway)


def query_of[ModelT: BaseModel](request: Request, model: type[ModelT]) -> ModelT:
    return model.model_validate(dict(request.query_params))


async def read_once(request: Request) -> bytes:
    """`request.body()` would keep the bytes, files and all, until the reply has been sent."""
    return b"".join([chunk async for chunk in request.stream() if chunk])


async def body_of[ModelT: BaseModel](request: Request, model: type[ModelT]) -> ModelT:
    body = await read_once(request)
    request.state.body_bytes = len(body)
    return await decoding(request, lambda: model.model_validate_json(body))


async def decoding[T](request: Request, work: Callable[[], T]) -> T:
    """Do work that grows with the body, off the event loop if that is large."""
    return work() if request.state.body_bytes < _SMALL_BYTES else await asyncio.to_thread(work)
