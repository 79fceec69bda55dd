"""A queued run's reply, whole or as frames, in the shape that it was asked in."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from gateway.api.turns import Turns
from gateway.store.api_runs import ApiRun
from runtime.messages import Json
from runtime.requests import ChatRequest
from runtime.wire.kernel_replies import error_body

AGUI, CAIPE, NATIVE_CAIPE, CHUNKS, WHOLE = "agui", "caipe", "native caipe", "chunks", "whole"
# A caller that waits is given this much more than the longest run, for its time in the queue.
_QUEUE_SECONDS = 60


async def whole_reply(turns: Turns, run: ApiRun) -> tuple[int, Json]:
    """The status and the body, once the run has ended. If that takes too long, a 504."""
    if not await turns.ended(run, turns.settings.max_run_seconds + _QUEUE_SECONDS):
        late = f"The reply is not ready yet. Poll for it with the request_id {run.request_id}"
        return 504, error_body(late, run.session_id)
    return await turns.chat.process_chat_request(_request(run), turns.events(run, gist=True))


async def numbered_frames(
    turns: Turns, run: ApiRun, after: int
) -> AsyncGenerator[tuple[int, Json]]:
    """One log always gives the same frames, so a number is all that a client needs to read on."""
    chat, request, events = turns.chat, _request(run), turns.events(run)
    if run.shape == AGUI:
        frames = chat.process_agui_stream(request, events)
    elif run.shape in (CAIPE, NATIVE_CAIPE):
        frames = chat.process_caipe_stream(request, events, native=run.shape == NATIVE_CAIPE)
    else:
        frames = chat.process_stream_chat(request, events)
    number = 0
    async with aclosing(frames):
        async for frame in frames:
            number += 1
            if number > after:
                yield number, frame


def _request(run: ApiRun) -> ChatRequest:
    return ChatRequest(session_id=run.session_id, request_id=run.request_id, agent=run.agent)
