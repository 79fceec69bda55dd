"""AG-UI out: the stock endpoint, and CAIPE's routes."""

import base64
from dataclasses import replace
from typing import Any, Literal
from uuid import NAMESPACE_OID, uuid4, uuid5

from ag_ui.core import RunAgentInput
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.api import sse
from gateway.api.endpoint import Endpoint, JsonResponse, body_of, decoding, query_of, turns_of
from gateway.api.errors import Refusal
from gateway.api.replies import AGUI, CAIPE, NATIVE_CAIPE
from gateway.api.rest import StreamQuery
from gateway.api.turns import check_id
from runtime.wire import agui, caipe_pauses
from runtime.wire.caipe import CaipeConversation, CaipeResume, CaipeStart
from runtime.wire.submission import Id, Submission


class AguiQuery(StreamQuery):
    user_id: Id | None = Field(None, description="With one, the exchange is recorded as a thread.")


class CaipeQuery(StreamQuery):
    protocol: Literal["agui"] | None = None


class AgentQuery(BaseModel):
    agent_id: str | None = None


class NewConversation(BaseModel):
    title: str = ""
    agent_id: str | None = None
    idempotency_key: str | None = Field(None, description="The same key gives the same id.")


class ConversationCreated(BaseModel):
    success: bool = True
    data: dict[str, Any] = Field(description="`conversation._id` is the conversation_id.")


class StreamCancelled(CaipeConversation):
    success: bool = True
    cancelled: bool


class InterruptState(CaipeConversation):
    has_pending_interrupt: bool
    interrupt_data: dict[str, Any] | None


class _UserContext(BaseModel):
    email: Id


async def run_agent(request: Request) -> Response:
    """Run an agent for an AG-UI client. `threadId` is the session, and `runId` the request id."""
    body, user_id = await body_of(request, RunAgentInput), query_of(request, AguiQuery).user_id
    check_id("threadId", body.thread_id)
    check_id("runId", body.run_id)
    known, agent = (
        await turns_of(request).message_ids(body.thread_id),
        request.path_params.get("agent"),
    )
    asked = await decoding(request, lambda: agui.submission(body, known, agent, user_id))
    return await _stream(request, asked, AGUI)


async def start_stream(request: Request) -> Response:
    """Send a message as a CAIPE client. An unknown conversation is created."""
    return await _caipe_stream(request, await body_of(request, CaipeStart))


async def resume_stream(request: Request) -> Response:
    """Answer the conversation's interrupt, and go on."""
    return await _caipe_stream(request, await body_of(request, CaipeResume))


async def cancel_stream(request: Request) -> Response:
    """Stop the conversation's running and waiting runs, and withdraw its interrupt."""
    body = await body_of(request, CaipeConversation)
    cancelled = await turns_of(request).cancel(body.conversation_id, body.agent_id)
    return JsonResponse(StreamCancelled(**dict(body), cancelled=cancelled))


async def interrupt_state(request: Request) -> Response:
    """The interrupt that the conversation waits on, if any."""
    turns, session_id = turns_of(request), request.path_params["conversation_id"]
    check_id("conversation_id", session_id)
    agent = turns.agent_name(query_of(request, AgentQuery).agent_id)
    data = None
    if pause := await turns.pause(session_id, agent):
        interrupt = caipe_pauses.interrupt(pause, agent)
        kind = {"human_input": "form_input"}.get(interrupt["reason"], interrupt["reason"])
        data = {"type": kind, "interrupt_id": interrupt["id"], **interrupt["payload"]}
    state = InterruptState(
        conversation_id=session_id,
        agent_id=agent,
        has_pending_interrupt=bool(pause),
        interrupt_data=data,
    )
    return JsonResponse(state)


async def create_conversation(request: Request) -> Response:
    """Get an id for a conversation. Nothing is stored until its first message."""
    body = await body_of(request, NewConversation)
    agent, key = turns_of(request).agent_name(body.agent_id), body.idempotency_key
    conversation_id = str(uuid5(NAMESPACE_OID, key) if key else uuid4())
    conversation = {"_id": conversation_id, "title": body.title, "agent_id": agent}
    return JsonResponse(ConversationCreated(data={"conversation": conversation}), 201)


async def _caipe_stream(request: Request, body: CaipeStart | CaipeResume) -> Response:
    # CAIPE's own clients name the protocol in the body, and know only its string `outcome`.
    native = not query_of(request, CaipeQuery).protocol and body.protocol
    asked = await decoding(request, body.submission)
    asked = replace(asked, user_id=asked.user_id or _user_in_header(request))
    return await _stream(request, asked, NATIVE_CAIPE if native else CAIPE)


def _user_in_header(request: Request) -> str | None:
    if not (header := request.headers.get("x-user-context")):
        return None
    try:
        return _UserContext.model_validate_json(base64.b64decode(header)).email
    except ValueError:
        raise Refusal(400, 'X-User-Context: must be base64 of JSON with an "email".') from None


async def _stream(request: Request, asked: Submission, shape: str) -> Response:
    turns, after = turns_of(request), sse.last_event_id(request)
    run = await turns.submit(asked, shape, reasoning=query_of(request, StreamQuery).reasoning)
    return sse.EventStream(turns, run._replace(shape=shape), after)


_EVENTS: dict[str, Any] = {"streams": "AG-UI events", "headers": ("Last-Event-ID",)}
_STREAM = "/api/v1/chat/stream"
ENDPOINTS = [
    Endpoint("POST", "/api/v1/agui", run_agent, AguiQuery, RunAgentInput, **_EVENTS),
    Endpoint("POST", "/api/v1/agui/{agent}", run_agent, AguiQuery, RunAgentInput, **_EVENTS),
    Endpoint("POST", "/agui/{agent}", run_agent, AguiQuery, RunAgentInput, **_EVENTS),
    Endpoint("POST", f"{_STREAM}/start", start_stream, CaipeQuery, CaipeStart, **_EVENTS),
    Endpoint("POST", f"{_STREAM}/resume", resume_stream, CaipeQuery, CaipeResume, **_EVENTS),
    Endpoint(
        "POST",
        f"{_STREAM}/cancel",
        cancel_stream,
        body=CaipeConversation,
        replies={200: StreamCancelled},
    ),
    Endpoint(
        "GET",
        "/api/v1/conversations/{conversation_id:path}/interrupt-state",
        interrupt_state,
        AgentQuery,
        replies={200: InterruptState},
    ),
    Endpoint(
        "POST",
        "/api/chat/conversations",
        create_conversation,
        body=NewConversation,
        replies={201: ConversationCreated},
    ),
]
