"""Through the HTTP API."""

import base64
import json
import re
from functools import partial
from uuid import uuid4

import aiohttp

from benchmarks.wide import inputs
from benchmarks.wide.inputs import CHARACTERS, LAST_WORD, MEBIBYTES, PACES, SHAPES
from benchmarks.wide.rig import rigged
from tests.support.agent import text
from tests.support.samples import file_event

_STREAM = {"Accept": "text/event-stream"}


def _chat(**fields):
    return {"prompt": "hello", "session_id": uuid4().hex, **fields}


async def _post(client, path, body, headers=None):
    async with client.post(path, json=body, headers=headers) as response:
        return await response.text()


async def _polled(client):
    request_id = uuid4().hex
    await _post(client, "/api/v1/chat", _chat(request_id=request_id), {"Prefer": "respond-async"})
    async with client.get("/api/v1/chat", params={"request_id": request_id, "wait": 60}) as reply:
        return await reply.text()


async def _socket(client):
    frames = []
    async with client.ws_connect("/ws?mode=stream", max_msg_size=0) as socket:
        await socket.send_json({"route": "chat", "body": _chat()})
        while not frames or not json.loads(frames[-1]).get("done"):
            frames.append(await socket.receive_str())
    return "".join(frames)


def _agui(client):
    messages = [{"id": "1", "role": "user", "content": "hello"}]
    body = {"threadId": uuid4().hex, "runId": "1", "messages": messages}
    return _post(client, "/api/v1/agui", body)


def _caipe(client):
    body = {"message": "hello", "conversation_id": uuid4().hex, "agent_id": "default"}
    return _post(client, "/api/v1/chat/stream/start?protocol=agui", body)


def _call(client, path, method, parameters, headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
    return _post(client, path, body, headers)


def _mcp(client, **arguments):
    parameters = {"name": "default", "arguments": {"prompt": "hello", **arguments}}
    headers = {"Accept": "application/json, text/event-stream"}
    return _call(client, "/mcp", "tools/call", parameters, headers)


def _a2a(method, client, *parts):
    message = {"messageId": uuid4().hex, "role": "ROLE_USER", "parts": [{"text": "hello"}, *parts]}
    return _call(client, "/a2a", method, {"message": message}, {"A2A-Version": "1.0"})


_SURFACES = {
    "REST": lambda client: _post(client, "/api/v1/chat", _chat()),
    "polling": _polled,
    "event stream": lambda client: _post(client, "/api/v1/chat", _chat(), _STREAM),
    "AG-UI": _agui,
    "CAIPE": _caipe,
    "WebSocket": _socket,
    "MCP": _mcp,
    "A2A": partial(_a2a, "SendMessage"),
    "A2A stream": partial(_a2a, "SendStreamingMessage"),
}


async def _with_linked(call, client):
    """The reply, or the file that it links to, as base64."""
    if not (link := re.search(r'"url": ?"http://[^/]+(.*?)"', reply := await call(client))):
        return reply
    async with client.get(link[1]) as response:
        return base64.b64encode(await response.read()).decode()


async def api(table):
    async with rigged(api=True) as rig:
        for name in ("REST", "MCP", "A2A"):
            first = partial(_answer, rig, _SURFACES[name], "paragraph", text)
            await table.first(f"API: first request, {name}", first, 100)
        for name, call in _SURFACES.items():
            # The API parses no Markdown, so only the width of the characters can matter.
            cases = {how: partial(_answer, rig, call, "CJK", pace) for how, pace in PACES.items()}
            await table.row(f"API: answer, {name}", CHARACTERS, cases)
        ways = {"JSON": _as_json, "form": _as_form, "MCP": _by_mcp, "A2A": _by_a2a}
        cases = {name: partial(_file_in, rig, way) for name, way in ways.items()}
        await table.row("API: attachment in, MiB", MEBIBYTES, cases)
        linking = {name: partial(_with_linked, _SURFACES[name]) for name in ("A2A", "A2A stream")}
        calls = _SURFACES | linking
        cases = {name: partial(_file_out, rig, call) for name, call in calls.items()}
        await table.row("API: attachment out, MiB", MEBIBYTES, cases)
        cases = {"": lambda tokens: _reply(rig, _agui, inputs.graph_stream(tokens), LAST_WORD)}
        await table.row("API: LangGraph stream, tokens", (1000, 10_000), cases)


async def _reply(rig, call, steps, expected):
    async def read():
        assert expected in (reply := await call(rig.client)), f"the reply ends {reply[-300:]!r}"

    rig.agent.will(steps)
    return await rig.cost_of(read())


def _answer(rig, call, shape, pace, size):
    return _reply(rig, call, [*pace(SHAPES[shape](size)), *text(LAST_WORD)], LAST_WORD)


def _file_out(rig, call, size):
    event = file_event(inputs.document(size))
    # MCP gives a link to a large file.
    expected = event["value"]["name"] if call is _mcp else event["value"]["data"][-100:]
    return _reply(rig, call, [*text("Here it is."), event], expected)


async def _file_in(rig, call, size):
    cost = await _reply(rig, partial(call, inputs.document(size)), text(LAST_WORD), LAST_WORD)
    assert rig.agent.runs.pop().media, "no file arrived"
    return cost


def _as_json(file, client):
    data = base64.b64encode(file.data).decode()
    files = [{"name": file.name, "mime_type": file.mime_type, "file_data": data}]
    return _post(client, "/api/v1/chat", _chat(files=files, user_id="ann"))


def _by_mcp(file, client):
    return _mcp(client, files=[{"name": file.name, "data": base64.b64encode(file.data).decode()}])


def _by_a2a(file, client):
    part = {"filename": file.name, "raw": base64.b64encode(file.data).decode()}
    return _a2a("SendMessage", client, part)


async def _as_form(file, client):
    form = aiohttp.FormData(_chat())
    form.add_field("files", file.data, filename=file.name, content_type=file.mime_type)
    async with client.post("/api/v1/chat-multipart", data=form) as response:
        return await response.text()
