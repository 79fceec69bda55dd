"""A2A's methods, on the queue. The SDK's own handler would keep tasks on one node."""

import asyncio
import binascii
import json
import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from typing import NoReturn
from uuid import uuid4

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gateway.api.a2a import messages
from gateway.api.a2a.tasks import State, StoredTask, Update
from gateway.api.a2a.uploads import Uploads, set_aside
from gateway.api.endpoint import own_address, read_once, turns_of
from gateway.api.errors import REFUSALS, explain
from gateway.api.guard import replaying
from gateway.api.turns import Turns, check_id
from gateway.store.api_runs import agent_session

_OPEN = (State.TASK_STATE_WORKING, State.TASK_STATE_INPUT_REQUIRED)
_NOT_JSON_RPC = (-32700, -32600)
_STOPPING_SECONDS = 10
_LARGE_BYTES = 2**20


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The SDK also logs each client's mistake, with a traceback and the message that holds it."""
    error = record.exc_info and record.exc_info[1]
    return str(record.msg).startswith("Unhandled") and not isinstance(error, binascii.Error)


for _name in ("a2a.server.routes.jsonrpc_dispatcher", "a2a.compat.v0_3.jsonrpc_adapter"):
    logging.getLogger(_name).addFilter(_is_our_fault)


async def respond(request: Request) -> Response:
    turns = turns_of(request)
    agent = turns.agent_name(request.path_params.get("agent"))
    body, uploads = await read_once(request), Uploads()
    if len(body) > _LARGE_BYTES:
        body, uploads = await asyncio.to_thread(set_aside, body)
    handler = _Handler(turns, own_address(request), agent, uploads)
    request = Request(request.scope, replaying(body, request.receive))
    response = await JsonRpcDispatcher(handler, enable_v0_3_compat=True).handle_requests(request)
    if isinstance(response, JSONResponse) and b'"error"' in (body := bytes(response.body))[:100]:
        code = json.loads(body).get("error", {}).get("code")
        response.status_code = 400 if code in _NOT_JSON_RPC else 200
    return response


class _Handler(RequestHandler):
    def __init__(self, turns: Turns, address: str, agent: str, uploads: Uploads) -> None:
        self._load = partial(StoredTask.load, turns, address)
        self._turns = turns
        self._agent = agent
        self._uploads = uploads

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Task:
        with _refusing():
            task = await self._submit(params)
            if not params.configuration.return_immediately:
                await self._turns.ended(task.last, self._turns.settings.max_run_seconds)
            return await task.snapshot()

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[types.Task | Update]:
        with _refusing():
            async with aclosing(_stream(await self._submit(params))) as stream:
                async for each in stream:
                    yield each

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[types.Task | Update]:
        with _refusing():
            task = await self._load(params.id)
            if (await task.snapshot()).status.state not in _OPEN:
                raise errors.UnsupportedOperationError("The task has ended. Read it with GetTask.")
            async with aclosing(_stream(task)) as stream:
                async for each in stream:
                    yield each

    @validate_request_params
    async def on_get_task(
        self, params: types.GetTaskRequest, context: ServerCallContext
    ) -> types.Task:
        with _refusing():
            return await (await self._load(params.id)).snapshot()

    @validate_request_params
    async def on_cancel_task(
        self, params: types.CancelTaskRequest, context: ServerCallContext
    ) -> types.Task:
        with _refusing():
            task = await self._load(params.id)
            run = task.last
            if await self._turns.cancel(run.session_id, run.agent, run.request_id):
                await self._turns.ended(run, _STOPPING_SECONDS)
            if (await task.snapshot()).status.state == State.TASK_STATE_INPUT_REQUIRED:
                session = agent_session(run.session_id, run.agent)
                await self._turns.chat.approvals.close(session, "cancelled")
            now = await task.snapshot()
            if now.status.state not in (State.TASK_STATE_CANCELED, State.TASK_STATE_WORKING):
                raise errors.TaskNotCancelableError("The task has already ended.")
            return now

    async def _submit(self, params: types.SendMessageRequest) -> StoredTask:
        message = params.message
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError
        if message.task_id:
            return await self._answer(message)
        session_id = message.context_id or str(uuid4())
        check_id("message.contextId", session_id)
        task_id = await asyncio.to_thread(messages.fingerprint, message, session_id, self._agent)
        asked = replace(
            messages.submission(message, session_id, self._agent),
            request_id=task_id,
            prompt=messages.prompt_of(message),
            attachments=await asyncio.to_thread(messages.attachments_of, message, self._uploads),
        )
        await self._turns.submit(asked)
        return await self._load(task_id)

    async def _answer(self, message: types.Message) -> StoredTask:
        task = await self._load(message.task_id)
        run = task.last
        if message.context_id not in ("", run.session_id):
            raise errors.InvalidParamsError("message.contextId: the task has another.")
        # A "yes" that is sent again must not answer the task's next question.
        message_id = await asyncio.to_thread(messages.fingerprint, message)
        if message_id in await self._turns.message_ids(run.session_id):
            return await self._load(task.id)
        if (await task.snapshot()).status.state != State.TASK_STATE_INPUT_REQUIRED:
            raise errors.UnsupportedOperationError(
                "The task is not waiting for input. Send the message with only its contextId."
            )
        answer = replace(
            messages.submission(message, run.session_id, run.agent),
            request_id=task.next_request_id,
            message_id=message_id,
            resume=partial(messages.decisions_in, message),
        )
        task.runs.append(await self._turns.submit(answer))
        return task

    async def on_list_tasks(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("Tasks are not listed. Keep their ids.")

    async def on_get_extended_agent_card(
        self, params: object, context: ServerCallContext
    ) -> NoReturn:
        raise errors.UnsupportedOperationError("There is no extended card.")

    async def _no_pushes(self, params: object, context: ServerCallContext) -> NoReturn:
        """They would have the gateway call an address of the client's choosing."""
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_pushes
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_pushes


async def _stream(task: StoredTask) -> AsyncGenerator[types.Task | Update]:
    yield await task.opening()
    async with aclosing(task.updates()) as updates:
        async for update in updates:
            yield update


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except REFUSALS as error:
        status, message = explain(error)
        kind = errors.InternalError if status in (429, 503) else errors.InvalidParamsError
        raise kind(message) from None
