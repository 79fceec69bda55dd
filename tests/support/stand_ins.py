"""Servers that speak CAIPE's and Agent Kernel's protocols, and fail open as those do.

Each runs one agent: "delete" pauses for approval ("delete both": twice), "form" asks for input,
"slow" never ends, and anything else is repeated back.
"""

import asyncio
import base64
import json
import time
import uuid

from aiohttp import web

TOKEN = "agent-token"


def _folders(message):
    return ["drafts", "notes"] if "both" in message else ["drafts"]


class _StandIn:
    def __init__(self):
        self.requests = []
        self.deleted = []
        self.filled = []
        self._paused = {}

    async def _events(self, request, events, *, named=False):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            if event is None:
                await asyncio.sleep(3600)
            name = f"event: {event['type']}\n" if named else ""
            await response.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return response

    async def __aenter__(self):
        @web.middleware
        async def admit(request, handler):
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                return web.json_response({"success": False, "code": "bearer_invalid"}, status=401)
            body = await request.json() if request.body_exists else None
            self.requests.append((request.path.rpartition("/")[2], body))
            return await handler(request)

        app = web.Application(middlewares=[admit])
        app.add_routes(self._routes())
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def bodies(self, route):
        return [body for name, body in self.requests if name == route]


class Caipe(_StandIn):
    """The UI backend, or with `direct` the runtime behind it."""

    FIELDS = (
        {"field_name": "email", "field_label": "Email", "field_type": "email", "required": True},
        {"field_name": "size", "field_type": "number", "default_value": 2},
        {"field_name": "zones", "field_type": "multiselect", "field_values": ["a", "b"]},
    )

    def __init__(self, direct=False):
        super().__init__()
        self.direct = direct
        self.users = []
        self._conversations = {}

    def _routes(self):
        yield web.post("/api/v1/chat/stream/{action}", self._stream)
        if not self.direct:
            yield web.post("/api/chat/conversations", self._create)

    async def _create(self, request):
        body = await request.json()
        if body["client_type"] not in ("webui", "slack", "webex") or not body["title"]:
            raise web.HTTPBadRequest()
        made = self._conversations.setdefault(body.get("idempotency_key"), str(uuid.uuid4()))
        return web.json_response({"data": {"conversation": {"_id": made}}}, status=201)

    async def _stream(self, request):
        body, action = await request.json(), request.match_info["action"]
        conversation = body["conversation_id"]
        if self.direct:
            self.users.append(json.loads(base64.b64decode(request.headers["X-User-Context"])))
        elif conversation not in self._conversations.values():
            return web.json_response({"success": False, "code": "conversation#write"}, status=404)
        if body["agent_id"] != "default":
            return web.json_response({"detail": "Agent not found"}, status=404)
        if action == "cancel":
            return web.json_response({"success": True, "cancelled": True})
        if body.get("protocol") != "agui" or (action == "start" and not body["message"]):
            raise web.HTTPBadRequest()
        steps = self._start(body) if action == "start" else self._resume(body)
        events = [{"type": "RUN_STARTED", "runId": "r", "threadId": conversation}, *steps]
        stamped = [event and event | {"timestamp": time.time() + 0.25} for event in events]
        return await self._events(request, stamped, named=True)

    def _text(self, text):
        message = {"messageId": uuid.uuid4().hex}
        yield {"type": "TEXT_MESSAGE_START", "role": "assistant", **message}
        yield {"type": "TEXT_MESSAGE_CONTENT", "delta": text, **message}
        yield {"type": "TEXT_MESSAGE_END", **message}

    def _finish(self, reason=None, **payload):
        if not reason:
            return {"type": "RUN_FINISHED", "outcome": "success"}
        interrupt = {"id": uuid.uuid4().hex, "reason": reason, "payload": payload}
        return {"type": "RUN_FINISHED", "outcome": "interrupt", "interrupt": interrupt}

    def _start(self, body):
        message = body["message"].splitlines()[-1]
        if "delete" in message:
            self._paused[body["conversation_id"]] = _folders(message)
            allowed = ["approve"] if "surely" in message else ["approve", "edit", "reject"]
            tools = [
                {"tool_name": "delete", "tool_args": {"folder": f}, "allowed_decisions": allowed}
                for f in _folders(message)
            ]
            several = {"tool_approvals": tools} if len(tools) > 1 else {}
            yield self._finish("tool_approval", **tools[0], **several)
            return
        if "form" in message:
            yield self._finish("human_input", prompt="Which cluster?", fields=self.FIELDS)
            return
        if "delegate" in message:
            yield {"type": "CUSTOM", "name": "NAMESPACE_CONTEXT", "value": {"namespace": ["t:1"]}}
            yield from self._text("thinking aloud")
            yield {"type": "CUSTOM", "name": "NAMESPACE_CONTEXT", "value": {"namespace": []}}
            yield {"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "search"}
            yield {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": "{}"}
            result = {"message_id": "m", "tool_call_id": "c", "content": "ERROR: no index"}
            yield {"type": "TOOL_CALL_RESULT", **result}
            yield {"type": "TOOL_CALL_END", "toolCallId": "c"}
        yield from self._text(f"You said: {message}")
        yield None if "slow" in message else self._finish()

    def _resume(self, body):
        try:
            data = json.loads(body["resume_data"])
        except TypeError, ValueError:
            data = {}
        if data.get("type") == "form_input":
            self.filled.append(data.get("values"))
        folders = self._paused.pop(body["conversation_id"], [])
        typed = data.get("type") == "tool_approval"
        decisions = data.get("decisions") or [data] * len(folders)
        for folder, decision in zip(folders, decisions, strict=True):
            if not typed or decision.get("decision") != "reject":
                self.deleted.append(folder)
        yield from self._text("Noted.")
        yield self._finish()


class AgentKernel(_StandIn):
    """Its chat route in `mode` stream, rest_sync or rest_async, and its AG-UI endpoint."""

    def __init__(self, mode="stream"):
        super().__init__()
        self.mode = mode
        self._replies = {}

    def _routes(self):
        yield web.post("/api/v1/chat", self._chat)
        yield web.get("/api/v1/chat", self._poll)
        yield web.get("/api/v1/agents", self._agents)
        yield web.post("/agui/default", self._agui)

    async def _agents(self, _):
        return web.json_response({"agents": ["default"]})

    def _run(self, session, prompt, decisions):
        """Its words, or its interruptions."""
        if decisions:
            for decision in decisions:
                asked = self._paused[session].pop(decision["id"])
                if decision.get("status") in ("denied", "cancelled"):
                    continue
                if asked["kind"] == "tool_call":
                    self.deleted.append(json.loads(asked["arguments"])["folder"])
                else:
                    self.filled.append(decision["payload"])
            return "Noted.", []
        call = {"kind": "tool_call", "tool_name": "delete"}
        if "delete" in prompt:
            asked = [call | {"arguments": json.dumps({"folder": f})} for f in _folders(prompt)]
        elif "form" in prompt:
            asked = [{"kind": "input_required", "message": "Which cluster?"}]
        else:
            return f"You said: {prompt}", []
        asked = [each | {"id": uuid.uuid4().hex} for each in asked]
        self._paused[session] = {each["id"]: each for each in asked}
        return "", asked

    async def _chat(self, request):
        body = await request.json()
        if not body.get("prompt"):
            return web.json_response({"detail": {"error": "no prompt"}}, status=400)
        session = {"session_id": body["session_id"]}
        decisions = body.get("resume", {}).get("decisions")
        text, asked = self._run(body["session_id"], body["prompt"], decisions)
        pause = {"run_id": "run-1", "agent": "default", "interruptions": asked}
        if self.mode == "stream":
            message = {"message_id": uuid.uuid4().hex}
            spoken = [
                {"event": {"type": "message_start", "role": "assistant", **message}},
                {"delta": text, "event": {"type": "text_delta", "content": text, **message}},
                {"event": {"type": "message_end", **message}},
            ]
            chunks = [{"event": {"type": "run_paused", **pause}}] if asked else spoken
            frames = [chunk | session | {"done": False} for chunk in chunks]
            return await self._events(request, [*frames, session | {"done": True}])
        paused = {"result": json.dumps(pause), "status": "PAUSED", **pause}
        whole = session | (paused if asked else {"result": text})
        reply = web.json_response(whole, status=202 if asked else 200)
        if self.mode == "rest_sync":
            return reply
        self._replies[request_id := uuid.uuid4().hex] = [web.Response(status=404), reply]
        return web.json_response(session | {"status": "ACCEPTED", "request_id": request_id})

    async def _poll(self, request):
        return self._replies[request.query["request_id"]].pop(0)

    async def _agui(self, request):
        body = await request.json()
        decisions = []
        for entry in body.get("resume", ()):
            said = "denied" if entry.get("payload") is False else "approved"
            status = "cancelled" if entry["status"] == "cancelled" else said
            decisions.append(entry | {"id": entry["interruptId"], "status": status})
        prompt = [each for each in body["messages"] if each["role"] == "user"][-1]["content"]
        text, asked = self._run(body["threadId"], prompt, decisions)
        interrupts = [
            {"id": each["id"], "reason": each["kind"], "message": each.get("message")}
            | {"metadata": {key: each[key] for key in ("tool_name", "arguments") if key in each}}
            for each in asked
        ]
        outcome = {"outcome": {"type": "interrupt", "interrupts": interrupts}} if asked else {}
        chunk = {"type": "TEXT_MESSAGE_CHUNK", "messageId": uuid.uuid4().hex, "delta": text}
        events = [{"type": "RUN_STARTED"}, chunk, {"type": "RUN_FINISHED", **outcome}]
        return await self._events(request, events)
