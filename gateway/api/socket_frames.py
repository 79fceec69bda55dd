"""The messages of a WebSocket conversation, whoever holds the socket."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, Field

from gateway.api.errors import REFUSALS, Refusal, explain
from gateway.api.replies import CHUNKS, WHOLE, numbered_frames, whole_reply
from gateway.api.turns import Turns
from gateway.settings import MIB, Settings
from gateway.store.api_runs import ApiRun
from runtime.messages import Json
from runtime.wire.kernel_requests import ChatBody
from runtime.wire.submission import Id, Submission

Mode = Literal["async", "stream"]


class SocketRequest(BaseModel):
    route: Literal["chat"] = "chat"
    request_id: Id | None = None
    mode: Mode | None = None
    reasoning: bool = False
    after: int = Field(0, ge=0, description="On sending a request again: the last sequence seen.")
    body: ChatBody


def mode_of(settings: Settings, asked: str | None) -> Mode:
    return "stream" if (asked or settings.execution_mode) == "stream" else "async"


async def accept(
    turns: Turns, text: str | bytes, mode: Mode, user_id: str | None = None
) -> tuple[ApiRun | None, Json]:
    """Queue the request in a message. Gives its run, unless refused, and the frame to send back."""
    request = None
    try:
        if len(text) > (limit := turns.settings.max_api_body_mib) * MIB:
            raise Refusal(413, f"The message is over the limit of {limit:g} MiB.")
        request = await asyncio.to_thread(SocketRequest.model_validate_json, text)
        asked = await asyncio.to_thread(_submission, request, user_id)
        shape = CHUNKS if (request.mode or mode) == "stream" else WHOLE
        run = await turns.submit(asked, shape, reasoning=request.reasoning)
    except REFUSALS as error:
        return None, _failed(*explain(error), request.request_id if request else None)
    queued = {"type": "CHAT_QUEUED", "status": "SUCCESS", "message": "The request is queued."}
    names = {"request_id": run.request_id, "session_id": run.session_id, "user_id": asked.user_id}
    return run._replace(shape=shape), queued | names | {"after": request.after}


async def frames(turns: Turns, run: ApiRun, after: int = 0) -> AsyncGenerator[Json]:
    """What follows CHAT_QUEUED, less the first `after` frames."""
    if run.shape != WHOLE:
        async with aclosing(numbered_frames(turns, run, after)) as chunks:
            async for number, chunk in chunks:
                yield {
                    "type": "STREAM_CHUNK",
                    "request_id": run.request_id,
                    "sequence": number,
                } | chunk
    elif not after:
        status, body = await whole_reply(turns, run)
        if status >= 400:
            frame = _failed(status, body["detail"]["error"], run.request_id)
        else:
            frame = {"type": "CHAT_RESPONSE", "request_id": run.request_id} | body
        yield frame | {"session_id": run.session_id, "sequence": 1}


def _submission(request: SocketRequest, user_id: str | None) -> Submission:
    asked = request.body.submission()
    request_id = request.request_id or asked.request_id
    return replace(asked, request_id=request_id, user_id=user_id or asked.user_id)


def _failed(status: int, message: str, request_id: str | None) -> Json:
    frame = {"type": "SYSTEM_RESPONSE", "status": "FAILED", "code": status, "message": message}
    return frame | ({"request_id": request_id} if request_id else {})
