"""Read recorded threads, a page at a time."""

import base64
import sys
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from gateway.api.endpoint import Endpoint, JsonResponse, download, query_of
from gateway.api.errors import Refusal
from gateway.api.turns import check_id
from gateway.node import Gateway
from gateway.store import api_threads
from gateway.store.api_threads import Thread, ThreadMessage
from runtime.wire.submission import Id

_MOST = 200
_THREAD_PLACE: TypeAdapter[tuple[float, str]] = TypeAdapter(tuple[float, Id])
_MESSAGE_PLACE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=2**31)])


class UserQuery(BaseModel):
    user_id: Id | None = Field(None, description="Show only what is this user's.")


class PageQuery(UserQuery):
    limit: int = Field(50, ge=1, description=f"At most {_MOST} are given.")
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def place[T](self, kind: TypeAdapter[T], start: T) -> T:
        try:
            return (
                kind.validate_json(base64.urlsafe_b64decode(self.cursor)) if self.cursor else start
            )
        except ValueError:
            raise Refusal(400, "cursor: must be a next_cursor that this route gave.") from None


class ThreadsQuery(PageQuery):
    group_id: Id | None = None


class Threads(BaseModel):
    threads: list[Thread]
    next_cursor: str | None


class ThreadPage(Thread):
    messages: list[ThreadMessage]
    next_cursor: str | None


async def list_threads(request: Request) -> Response:
    """Threads, the latest first."""
    gateway: Gateway = request.app.state.gateway
    query = query_of(request, ThreadsQuery)
    before, count = query.place(_THREAD_PLACE, (sys.float_info.max, "")), min(query.limit, _MOST)
    user_id, group_id = query.user_id or "", query.group_id or ""
    found = await gateway.database.run(
        lambda sql: api_threads.latest(sql, user_id, group_id, before, count + 1)
    )
    threads = [thread for _, thread in found[:count]]
    cursor = _cursor(found[count - 1][0]) if found[count:] else None
    return JsonResponse(Threads(threads=threads, next_cursor=cursor))


async def read_thread(request: Request) -> Response:
    """A thread and its messages, the oldest first."""
    gateway: Gateway = request.app.state.gateway
    thread, query = await _thread(request), query_of(request, PageQuery)
    after, count = query.place(_MESSAGE_PLACE, 0), min(query.limit, _MOST)
    found = await gateway.database.run(
        lambda sql: api_threads.messages(sql, thread.session_id, after, count + 1)
    )
    messages = [message for _, message in found[:count]]
    cursor = _cursor(found[count - 1][0]) if found[count:] else None
    return JsonResponse(ThreadPage(**dict(thread), messages=messages, next_cursor=cursor))


async def read_attachment(request: Request) -> Response:
    """The bytes of one of a thread's attachments."""
    gateway: Gateway = request.app.state.gateway
    thread, file_id = await _thread(request), request.path_params["attachment_id"]
    known = file_id.isalnum() and await gateway.database.run(
        lambda sql: api_threads.has_attachment(sql, thread.session_id, file_id)
    )
    if not known or not (file := await gateway.services.files.get(file_id)):
        raise Refusal(404, "The thread has no attachment with this attachment_id.")
    return download(file)


async def _thread(request: Request) -> Thread:
    gateway: Gateway = request.app.state.gateway
    check_id("session_id", session_id := request.path_params["session_id"])
    if not (thread := await gateway.database.run(lambda sql: api_threads.get(sql, session_id))):
        raise Refusal(404, "No thread has this session_id.")
    if query_of(request, UserQuery).user_id not in (None, thread.user_id):
        raise Refusal(403, "The thread is another user's.")
    return thread


def _cursor(place: object) -> str:
    return base64.urlsafe_b64encode(to_json(place)).decode()


_THREAD = "/api/v1/threads/{session_id:path}"
ENDPOINTS = [
    Endpoint("GET", "/api/v1/threads", list_threads, ThreadsQuery, replies={200: Threads}),
    Endpoint("GET", f"{_THREAD}/attachments/{{attachment_id}}", read_attachment, UserQuery),
    Endpoint("GET", _THREAD, read_thread, PageQuery, replies={200: ThreadPage}),
]
