"""Chat over plain HTTP: a JSON reply, a stream of chunks, or a request id to poll."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from gateway.api import sse
from gateway.api.attachments import MAX_FILES
from gateway.api.endpoint import (
    Endpoint,
    JsonResponse,
    as_json,
    body_of,
    decoding,
    download,
    query_of,
    refused,
    turns_of,
)
from gateway.api.errors import Refusal
from gateway.api.replies import CHUNKS, whole_reply
from gateway.api.turns import Turns
from gateway.settings import MIB
from gateway.store.api_runs import ApiRun
from runtime.files import File, from_base64
from runtime.json_pieces import is_bulky, json_pieces
from runtime.wire.kernel_replies import ChatReply
from runtime.wire.kernel_requests import ChatBody
from runtime.wire.submission import Id, Submission


class StreamQuery(BaseModel):
    reasoning: bool = Field(False, description="Also stream the model's reasoning.")


class RunQuery(BaseModel):
    session_id: Id | None = Field(None, description="Needed if several have used the id.")


class PollQuery(RunQuery):
    request_id: Id
    wait: float = Field(2, ge=0, le=60, description="Seconds to wait for the reply.")


class ChatForm(BaseModel):
    """Any other field is passed to the agent as context for this run."""

    prompt: str = ""
    session_id: Id
    agent: str | None = None
    request_id: Id | None = None
    user_id: Id | None = None
    group_id: Id | None = None
    thread_name: Id | None = None
    files: list[bytes] = []
    images: list[bytes] = []


class Accepted(BaseModel):
    status: Literal["ACCEPTED"] = "ACCEPTED"
    request_id: str
    session_id: str


class Agents(BaseModel):
    agents: list[str] = Field(description="The default first.")
    descriptions: dict[str, str]


class Cancelled(BaseModel):
    cancelled: bool = Field(description="False if it had already ended.")


async def chat(request: Request) -> Response:
    """Ask an agent, or resume a pause.

    `Accept: text/event-stream` gives StreamChunk frames, and `Prefer: respond-async` an id to poll.
    A pause is a 202 with the status PAUSED.
    """
    return await _answer(request, _read_json)


async def chat_multipart(request: Request) -> Response:
    """Ask an agent, with files uploaded as a form. The reply is that of /api/v1/chat."""
    return await _answer(request, _read_form)


async def _read_json(request: Request) -> Submission:
    return await decoding(request, (await body_of(request, ChatBody)).submission)


async def _read_form(request: Request) -> Submission:
    limit = int(turns_of(request).settings.max_api_body_mib * MIB)
    fields, uploads = {}, []
    async with request.form(max_files=MAX_FILES, max_part_size=limit) as form:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile):
                if data := await value.read():
                    uploads.append(File(value.filename or "", value.content_type or "", data))
                elif value.filename:
                    raise Refusal(400, f"{name}: the file is empty.")
            elif value:
                fields[name] = value
    return replace(ChatBody.model_validate(fields).submission(), attachments=uploads)


async def poll(request: Request) -> Response:
    """Collect a reply, as often as you like. Until there is one, the status is ACCEPTED."""
    turns, query = turns_of(request), query_of(request, PollQuery)
    run = await turns.find(query.request_id, query.session_id)
    return await _reply(turns, run) if await turns.ended(run, query.wait) else _accepted(run)


async def run_events(request: Request) -> Response:
    """Read a run's frames, in the format that it was started in, from after `Last-Event-ID`."""
    return sse.EventStream(turns_of(request), await _run_named(request), sse.last_event_id(request))


async def run_file(request: Request) -> Response:
    """The bytes of a file that the agent made in a run that has ended, counted from 0."""
    sent = await turns_of(request).file(await _run_named(request), request.path_params["number"])
    try:
        data = await asyncio.to_thread(from_base64, sent.file_data)
    except ValueError:
        raise Refusal(502, "The agent's file was damaged.") from None
    return download(File(sent.name, sent.mime_type, data))


async def cancel_run(request: Request) -> Response:
    """Stop a run, or keep a waiting one from starting."""
    run = await _run_named(request)
    cancelled = await turns_of(request).cancel(run.session_id, run.agent, run.request_id)
    return JsonResponse(Cancelled(cancelled=cancelled))


async def list_agents(request: Request) -> Response:
    """The agents that can be asked."""
    descriptions = {agent.name: agent.description for agent in turns_of(request).chat.agents()}
    return JsonResponse(Agents(agents=list(descriptions), descriptions=descriptions))


async def _answer(request: Request, read: Callable[[Request], Awaitable[Submission]]) -> Response:
    turns, after, asked = turns_of(request), sse.last_event_id(request), await read(request)
    asked = replace(asked, request_id=asked.request_id or request.headers.get("idempotency-key"))
    try:
        run = await turns.submit(asked, CHUNKS, reasoning=query_of(request, StreamQuery).reasoning)
    except Refusal as refusal:
        # Here an unknown agent is a fault of the body, as it is in Agent Kernel.
        status = 400 if refusal.status == 404 else refusal.status
        return refused(status, str(refusal), asked.session_id)
    del asked  # Its files are stored, and the wait for the reply may be long.
    mode = turns.settings.execution_mode
    if "respond-async" in request.headers.get("prefer", "").lower():
        mode = "rest_async"
    elif sse.MEDIA_TYPE in request.headers.get("accept", "").lower():
        mode = "stream"
    if mode == "stream":
        return sse.EventStream(turns, run._replace(shape=CHUNKS), after)
    return await _reply(turns, run) if mode == "rest_sync" else _accepted(run)


async def _reply(turns: Turns, run: ApiRun) -> Response:
    status, body = await whole_reply(turns, run)
    if is_bulky(body):
        pieces = json_pieces(body, as_json)
        return StreamingResponse(pieces, status, sse.run_headers(run), JsonResponse.media_type)
    return JsonResponse(body, status, sse.run_headers(run))


def _accepted(run: ApiRun) -> Response:
    body = Accepted(request_id=run.request_id, session_id=run.session_id)
    return JsonResponse(body, 202, sse.run_headers(run))


async def _run_named(request: Request) -> ApiRun:
    session_id = query_of(request, RunQuery).session_id
    return await turns_of(request).find(request.path_params["run_id"], session_id)


_REPLIES: dict[int, type[BaseModel]] = {200: ChatReply, 202: Accepted}
_CHAT = Endpoint(
    "POST",
    "/api/v1/chat",
    chat,
    StreamQuery,
    ChatBody,
    replies=_REPLIES,
    streams="StreamChunk frames",
    headers=("Prefer", "Idempotency-Key", "Last-Event-ID"),
)
ENDPOINTS = [
    _CHAT,
    replace(
        _CHAT,
        path="/api/v1/chat-multipart",
        respond=chat_multipart,
        body=ChatForm,
        body_type="multipart/form-data",
    ),
    Endpoint("GET", "/api/v1/chat", poll, PollQuery, replies=_REPLIES),
    Endpoint("GET", "/api/v1/agents", list_agents, replies={200: Agents}),
    Endpoint(
        "GET",
        "/api/v1/runs/{run_id:path}/events",
        run_events,
        RunQuery,
        streams="AG-UI events or StreamChunk frames",
        headers=("Last-Event-ID",),
    ),
    Endpoint("GET", "/api/v1/runs/{run_id:path}/files/{number:int}", run_file, RunQuery),
    Endpoint(
        "POST", "/api/v1/runs/{run_id:path}/cancel", cancel_run, RunQuery, replies={200: Cancelled}
    ),
]
