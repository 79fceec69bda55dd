"""The routes for messages that an agent sends unasked."""

from typing import cast
from uuid import uuid4

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from gateway.api import MESSAGE_KIND, handler_of
from gateway.api.endpoint import Endpoint, JsonResponse, body_of, decoding
from gateway.api.errors import Refusal
from gateway.api.outbound import Outbox, Receipt
from gateway.api.turns import check_id
from runtime.files import File
from runtime.wire.kernel_requests import FileBody
from runtime.wire.submission import Id


class MessageBody(BaseModel, extra="forbid"):
    account: str = Field(description="As the agent is told it with each turn, such as `slack`.")
    conversation_id: str = Field(
        pattern=r"^[^\x00]+$", description="As the agent is told it, in `conversationId`."
    )
    text: str = Field("", description="Markdown.")
    files: list[FileBody] = []
    idempotency_key: Id | None = Field(None, description="A message is sent once for each key.")

    def read_files(self) -> list[File]:
        read = [each.read(f"files.{index}") for index, each in enumerate(self.files)]
        if len(files := [each for each in read if isinstance(each, File)]) < len(read):
            raise Refusal(400, "files: give the bytes as base64. Addresses are not fetched.")
        return files


async def send_message(request: Request) -> Response:
    """Send Markdown or files into a conversation in which someone has spoken to the bot."""
    body = await body_of(request, MessageBody)
    if not body.text.strip() and not body.files:
        raise Refusal(400, "text: there is no text or file to send.")
    key = body.idempotency_key or request.headers.get("idempotency-key") or uuid4().hex
    files = await decoding(request, body.read_files)
    outbox = _outbox(request)
    return JsonResponse(
        await outbox.send(body.account, body.conversation_id, key, body.text, files), 202
    )


async def message_status(request: Request) -> Response:
    """Whether the platform has taken a message."""
    check_id("message_id", message_id := request.path_params["message_id"])
    return JsonResponse(await _outbox(request).receipt(message_id))


def _outbox(request: Request) -> Outbox:
    return cast(Outbox, handler_of(request.app.state.gateway, MESSAGE_KIND))


ENDPOINTS = [
    Endpoint(
        "POST",
        "/api/v1/messages",
        send_message,
        body=MessageBody,
        replies={202: Receipt},
        headers=("Idempotency-Key",),
    ),
    Endpoint("GET", "/api/v1/messages/{message_id}", message_status, replies={200: Receipt}),
]
