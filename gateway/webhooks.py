"""The platforms' way in: verify, store, and only then answer 200."""

import logging
import time

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from adapters.contract.adapter import Webhook
from adapters.contract.errors import PlatformError, WebhookRefused
from gateway.node import Gateway
from gateway.reply.answer import wait_at_most
from gateway.settings import MIB
from gateway.store.database import StoreUnavailable

log = logging.getLogger(__name__)

# Within the shortest deadline that a platform gives for its acknowledgement.
_CONNECTING_SECONDS = 2


async def read_body(request: Request, max_bytes: int) -> bytes:
    """Refuses an oversized body without reading on."""
    too_large = HTTPException(413, f"The body is over the limit of {max_bytes / MIB:g} MiB.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > max_bytes:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    return bytes(body)


async def receive_webhook(request: Request) -> Response:
    arrived = time.monotonic()
    gateway: Gateway = request.app.state.gateway
    if not (account := gateway.accounts.get(request.path_params["account"])):
        raise HTTPException(404, "No such platform or account is configured.")
    body = await read_body(request, int(gateway.settings.max_body_mib * MIB))
    await wait_at_most(account.connected, _CONNECTING_SECONDS)
    if not account.connected.is_set():
        raise HTTPException(503, "The account is not connected yet.")
    webhook = Webhook(request.method, dict(request.headers), request.query_params, body)
    try:
        acknowledgement = await account.adapter.receive(webhook)
    except WebhookRefused as refusal:
        log.warning("%s: refused a webhook call: %s", account.name, refusal)
        return PlainTextResponse(f"Refused: {refusal}", refusal.status)
    except (StoreUnavailable, PlatformError) as error:
        log.error("%s: could not store an event: %s", account.name, error)
        raise HTTPException(503, "The event could not be stored.") from None
    gateway.metrics.acknowledgement.labels(account.name).observe(time.monotonic() - arrived)
    return Response(acknowledgement.body, media_type=acknowledgement.content_type)
