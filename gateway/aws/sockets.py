"""The API's WebSocket behind API Gateway, which holds the connections.

No function lives as long as a connection, so a job of its own pushes each request's reply.
"""

import asyncio
import base64
import os
import time
from contextlib import aclosing, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel
from pydantic_core import to_json

from gateway.api.socket_frames import Mode, accept, frames, mode_of
from gateway.api.turns import Turns
from gateway.aws.client import AwsClient, error_code
from gateway.backoff import backoff
from gateway.bearer import bears
from gateway.queue.job import Failed, Handler, Job
from gateway.store import memory
from gateway.store.api_runs import ACCOUNT, ApiRun
from gateway.store.database import StoreUnavailable
from gateway.store.jobs import NewJob
from runtime.messages import Json

if TYPE_CHECKING:
    from gateway.node import Gateway

KIND = "api push"
# API Gateway's own limits.
_CONNECTION_SECONDS = 2 * 3600
_MESSAGE_BYTES = 128 * 1024
_PATIENCE_SECONDS = 30
_CHECKPOINT, _CHECKPOINT_SECONDS = "pushed", 1
_OWN_ENDPOINT = "AWS_ENDPOINT_URL_APIGATEWAYMANAGEMENTAPI"


class _Gone(Exception):
    pass


class _Connection(BaseModel):
    id: str
    endpoint: str

    async def send(self, frame: Json) -> None:
        if len(data := to_json(frame, inf_nan_mode="null")) > _MESSAGE_BYTES:
            data = to_json(_too_large(frame))
        try:
            await _client(self.endpoint).call("post_to_connection", ConnectionId=self.id, Data=data)
        except ClientError as error:
            raise (_Gone() if error_code(error) == "GoneException" else error) from None


class _Push(BaseModel):
    connection: _Connection
    run: ApiRun
    after: int


class _Progress(BaseModel):
    sequence: int


async def receive(gateway: Gateway, event: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"statusCode": await _receive(gateway, event)}
    except StoreUnavailable:
        return {"statusCode": 503}


async def _receive(gateway: Gateway, event: dict[str, Any]) -> int:
    request, database = event["requestContext"], gateway.database
    key = f"gateway connection {request['connectionId']}"
    if request["eventType"] == "CONNECT":
        query = event.get("queryStringParameters") or {}
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        if not bears(gateway.settings.api_token, headers, query.get("token", "")):
            return 401
        asked = mode_of(gateway.settings, query.get("mode"))
        await database.run(lambda sql: memory.remember(sql, "", key, asked, _CONNECTION_SECONDS))
    elif request["eventType"] == "MESSAGE":
        # An API with no $connect route lets anyone connect, and so must let nobody speak.
        if not (mode := await database.run(lambda sql: memory.recall(sql, "", key))):
            return 401
        body = event.get("body") or ""
        text = base64.b64decode(body) if event.get("isBase64Encoded") else body
        connection = _Connection(id=request["connectionId"], endpoint=_endpoint(request))
        with suppress(_Gone):
            await _submit(gateway, connection, text, mode, request["requestId"])
    return 200


async def _submit(
    gateway: Gateway, connection: _Connection, text: str | bytes, mode: Mode, key: str
) -> None:
    run, frame = await accept(Turns.of(gateway), text, mode)
    await connection.send(frame)
    if run:
        body = _Push(connection=connection, run=run, after=frame["after"]).model_dump_json()
        # A session's replies go out in the order of its requests.
        lane = f"push {connection.id} {run.session_id}"
        await gateway.workers.add(NewJob(ACCOUNT, f"push {key}", lane, KIND, body))


class Pusher(Handler):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def handle(self, job: Job) -> None:
        """After a crash a few frames may come twice, which the client sees by `sequence`."""
        push, saved_at = _Push.model_validate_json(job.row.body), time.monotonic()
        progress = job.saved(_CHECKPOINT, _Progress) or _Progress(sequence=push.after)
        outgoing = frames(Turns.of(self._gateway), push.run, progress.sequence)
        with suppress(_Gone):
            async with aclosing(outgoing):
                async for frame in outgoing:
                    await _persist(job, push.connection, frame)
                    if time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
                        await job.save(_CHECKPOINT, _Progress(sequence=frame["sequence"]))
                        saved_at = time.monotonic()


async def _persist(job: Job, connection: _Connection, frame: Json) -> None:
    waits, deadline = backoff(), time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            async with job.lease.calling():
                return await connection.send(frame)
        except (BotoCoreError, ClientError) as error:
            if time.monotonic() > deadline:
                raise Failed(f"API Gateway does not take the reply: {error}") from None
            await asyncio.sleep(next(waits))


def _endpoint(request: dict[str, Any]) -> str:
    """Not the domain that the client used, since a custom one does not reach the connections."""
    region = os.environ.get("AWS_REGION", "")
    standard = f"https://{request['apiId']}.execute-api.{region}.amazonaws.com/{request['stage']}"
    return os.environ.get(_OWN_ENDPOINT, standard)


@lru_cache(maxsize=8)
def _client(endpoint: str) -> AwsClient:
    return AwsClient("apigatewaymanagementapi", None, endpoint)


def _too_large(frame: Json) -> Json:
    names = {name: frame[name] for name in ("request_id", "sequence") if name in frame}
    message = "This part of the reply is too large for API Gateway. Fetch the reply over HTTP."
    return {"type": "SYSTEM_RESPONSE", "status": "FAILED", "code": 413, "message": message} | names
