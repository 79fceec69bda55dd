"""A real AG-UI server on loopback whose events each test scripts."""

import asyncio
import json
import re
import uuid

from aiohttp import web

from tests.support.ports import Port


def text(content, *, pause=0.0, size=None):
    """Steps that write one assistant message, a word (or `size` characters) at a time."""
    message = {"messageId": uuid.uuid4().hex}
    yield {"type": "TEXT_MESSAGE_START", "role": "assistant", **message}
    for delta in re.findall(f"(?s).{{1,{size}}}" if size else r"\s*\S+|\s+", content):
        yield {"type": "TEXT_MESSAGE_CONTENT", "delta": delta, **message}
        yield pause
    yield {"type": "TEXT_MESSAGE_END", **message}


def tool(name, arguments=None, result="ok", *, seconds=0.0):
    """Steps that call a tool. With a result of None, the call is left open."""
    call = {"toolCallId": uuid.uuid4().hex}
    yield {"type": "TOOL_CALL_START", "toolCallName": name, **call}
    yield {"type": "TOOL_CALL_ARGS", "delta": json.dumps(arguments or {}), **call}
    yield {"type": "TOOL_CALL_END", **call}
    yield seconds
    if result is not None:
        yield {"type": "TOOL_CALL_RESULT", "messageId": uuid.uuid4().hex, "content": result, **call}


def approval(name="delete_files", arguments=None, interrupt_id=None):
    """Steps that pause for a tool approval, as Pydantic AI does."""
    steps = list(tool(name, arguments, None))
    yield from steps
    yield interrupts(approval_interrupt(steps[0]["toolCallId"], interrupt_id))


def two_approvals():
    first, second = list(tool("archive", result=None)), list(tool("erase", result=None))
    asked = [approval_interrupt(steps[0]["toolCallId"]) for steps in (first, second)]
    return [*first, *second, interrupts(*asked)]


def approval_interrupt(call_id, interrupt_id=None):
    schema = {
        "type": "object",
        "properties": {"approved": {"type": "boolean"}},
        "required": ["approved"],
    }
    return {
        "id": interrupt_id or f"int-{call_id}",
        "reason": "tool_call",
        "toolCallId": call_id,
        "responseSchema": schema,
    }


def form(properties, required=(), message="Please fill this in.", interrupt_id="form-1"):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    asked = {"id": interrupt_id, "reason": "input_required", "message": message}
    yield interrupts({**asked, "responseSchema": schema})


def interrupts(*asked):
    return {"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": list(asked)}}


HANG_UP = object()


class Run(dict):
    """One request's RunAgentInput."""

    headers = None
    ended = False

    @property
    def parts(self):
        """The content of the last user message."""
        users = [message for message in self["messages"] if message["role"] == "user"]
        content = users[-1]["content"] if users else []
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def media(self):
        return [part for part in self.parts if part["type"] != "text"]


class ScriptedAgent:
    """`script(run)` gives steps: events as dicts, seconds to wait, raw bytes, or HANG_UP.

    RUN_STARTED comes first by itself, and RUN_FINISHED last unless a step has ended the run.
    """

    def __init__(self):
        self.runs = []
        self._planned = []
        self.script = lambda run: text(f"You said: {run.text}")

    def will(self, *steps):
        """Script the next run only. Each argument is a step or an iterable of steps."""
        flat = []
        for step in steps:
            single = isinstance(step, dict | bytes | int | float) or step is HANG_UP
            flat.extend([step] if single else step)
        self._planned.append(flat)

    async def _serve(self, request):
        if not request.can_read_body:
            return web.Response(status=422)
        run = Run(await request.json())
        run.headers = request.headers
        self.runs.append(run)
        steps = self._planned.pop(0) if self._planned else self.script(run)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        ids = {"threadId": run["threadId"], "runId": run["runId"]}

        async def send(event):
            event = {**ids, **event} if event["type"] in ("RUN_STARTED", "RUN_FINISHED") else event
            await response.write(f"data: {json.dumps(event)}\n\n".encode())
            return event["type"] in ("RUN_FINISHED", "RUN_ERROR")

        try:
            over = await send({"type": "RUN_STARTED"})
            for step in steps:
                if step is HANG_UP:
                    return response
                if isinstance(step, dict):
                    over = await send(step) or over
                elif isinstance(step, bytes):
                    await response.write(step)
                elif step:
                    await asyncio.sleep(step)
            if not over:
                await send({"type": "RUN_FINISHED"})
        except ConnectionError:
            pass
        finally:
            run.ended = True
        return response

    async def come_up(self):
        app = web.Application(client_max_size=256 * 2**20)
        app.router.add_post("/", self._serve)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port.number, backlog=1024).start()

    async def go_down(self):
        await self._runner.cleanup()

    async def __aenter__(self):
        self._port = Port()
        self.url = f"http://127.0.0.1:{self._port.number}/"
        await self.come_up()
        return self

    async def __aexit__(self, *_):
        await self.go_down()
        self._port.release()
