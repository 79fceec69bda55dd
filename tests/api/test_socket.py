import json

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from tests.support.agent import approval, text
from tests.support.api import BEARER, TOKEN, words
from tests.support.prompts import approved


def socket_to(api, query=f"token={TOKEN}", **options):
    return connect(f"{api.world.url.replace('http', 'ws')}/ws?{query}", proxy=None, **options)


async def ask(socket, count, body=None, **fields):
    body = {"prompt": "hi", "session_id": "s"} | (body or {})
    await socket.send(json.dumps({"route": "chat", "body": body, **fields}))
    return [json.loads(await socket.recv()) for _ in range(count)]


async def test_a_socket_needs_the_token(api):
    for query in ("", "token=wrong"):
        with pytest.raises(InvalidStatus, match="401"):
            await socket_to(api, query)


async def test_a_request_is_queued_and_gets_one_response(api):
    api.agent.will(approval())
    async with socket_to(api, "", additional_headers=BEARER) as socket:
        queued, paused = await ask(socket, 2, request_id="r")
        assert (queued["type"], queued["request_id"]) == ("CHAT_QUEUED", "r")
        assert (paused["type"], paused["status"]) == ("CHAT_RESPONSE", "PAUSED")
        api.agent.will(text("Done."))
        decision = {"id": paused["interruptions"][0]["id"], "status": "approved"}
        _, reply = await ask(socket, 2, {"resume": {"decisions": [decision]}})
    assert reply["result"] == "Done." and approved(api.agent.runs[1]) == [True]


async def test_chunks_are_read_on_over_a_new_socket(open_api):
    api = await open_api(THREADLINE_EXECUTION_MODE="stream")
    api.agent.will(text("a b c", pause=1))
    async with socket_to(api) as socket:
        _, *seen = await ask(socket, 3, request_id="r")
    async with socket_to(api) as socket:
        _, *rest = await ask(socket, 5, request_id="r", after=seen[-1]["sequence"])
    assert words(seen + rest) == "a b c" and rest[-1]["done"]
    assert len(api.agent.runs) == 1


async def test_a_bad_message_or_a_failed_run_leaves_the_socket_open(api):
    api.agent.will({"type": "RUN_ERROR", "message": "boom"})
    async with socket_to(api) as socket:
        await socket.send(b"\xff")
        assert json.loads(await socket.recv())["status"] == "FAILED"
        (refused,) = await ask(socket, 1, {"session_id": ""})
        assert refused["type"] == "SYSTEM_RESPONSE" and "body.session_id" in refused["message"]
        assert "Reference" in (await ask(socket, 2))[1]["message"]
        assert (await ask(socket, 2, mode="stream"))[1]["type"] == "STREAM_CHUNK"
