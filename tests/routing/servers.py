"""A scripted OpenAI-compatible server and a real MCP server, both on loopback."""

import json
import socket
import uuid
from contextlib import asynccontextmanager

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway.server import listening


@asynccontextmanager
async def on_loopback(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with listening(app, listener):
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"


class ScriptedModel:
    """Makes the calls in `plan`, one a request, and then repeats the last message."""

    def __init__(self):
        self.plan = []
        self.requests = []
        self.keys = []
        self.app = Starlette(
            routes=[
                Route("/chat/completions", self._complete, methods=["POST"]),
                Route("/models", self._models),
            ]
        )

    @property
    def results(self):
        return [each["content"] for each in self.requests[-1]["messages"] if each["role"] == "tool"]

    @property
    def tools(self):
        return {each["function"]["name"]: each["function"] for each in self.requests[-1]["tools"]}

    async def _models(self, request):
        return JSONResponse({}, 401 if "wrong" in request.headers["authorization"] else 200)

    async def _complete(self, request):
        self.requests.append(body := await request.json())
        self.keys.append(request.headers["authorization"])
        if self.plan:
            name, arguments = self.plan.pop(0)
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        else:
            delta, reason = {"content": f"Seen: {body['messages'][-1]['content']}"}, "stop"
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        events = f"data: {json.dumps(chunk | {'choices': [choice]})}\n\ndata: [DONE]\n\n"
        return Response(events, media_type="text/event-stream")


def ticket_desk(calls):
    server = MCPServer("desk", log_level="CRITICAL")

    @server.tool()
    async def find(number: int) -> str:
        calls.append(("find", number))
        if number == 404:
            raise ToolError("no such ticket")
        return f"ticket {number} is open"

    @server.tool()
    async def close(number: int) -> str:
        calls.append(("close", number))
        return f"ticket {number} is closed"

    @server.tool()
    async def wipe() -> str:
        calls.append(("wipe",))
        return "wiped"

    return server


if __name__ == "__main__":
    ticket_desk([]).run()
