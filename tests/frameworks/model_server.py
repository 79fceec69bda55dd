"""An OpenAI-compatible server on loopback, whose model obeys the script of `Framework`."""

import base64
import json
import uuid

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.frameworks import Framework, Seen


class ModelServer(Framework):
    def __init__(self):
        super().__init__()
        self.requests = []
        self.voice_notes = []
        self.replies = []
        """Used up before the script: words, tool calls, or a response of the test's own."""
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._complete)
        app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self._server = TestServer(app, host="127.0.0.1")

    async def __aenter__(self):
        await self._server.start_server()
        self.url = str(self._server.make_url("/v1"))
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    async def _transcribe(self, request):
        form = dict(await request.post())
        with (sound := form.pop("file")).file as stream:
            heard = {"name": sound.filename, "data": stream.read()}
        self.voice_notes.append(form | heard | {"key": request.headers.get("Authorization")})
        reply = self.replies.pop(0)
        return web.json_response({"text": reply}) if isinstance(reply, str) else reply

    async def _complete(self, request):
        self.requests.append(body := await request.json())
        reply = self.replies.pop(0) if self.replies else self.respond(_seen(body["messages"]))
        if isinstance(reply, web.Response):
            return reply
        if isinstance(reply, str):
            whole, finish = {"content": reply}, "stop"
            deltas = [{"content": reply[:5]}, {"content": reply[5:]}]
        else:
            whole, finish = (
                {"tool_calls": [_call(*each) for each in enumerate(reply)]},
                "tool_calls",
            )
            deltas = [whole]
        head = {"id": uuid.uuid4().hex, "created": 1, "model": body["model"]}
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant"} | whole, "finish_reason": finish}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            rest = {"object": "chat.completion", "choices": [choice], "usage": usage}
            return web.json_response(head | rest)
        choices = [*({"delta": each} for each in deltas), {"delta": {}, "finish_reason": finish}]
        head["object"] = "chat.completion.chunk"
        frames = [json.dumps(head | {"choices": [{"index": 0} | each]}) for each in choices]
        events = "".join(f"data: {frame}\n\n" for frame in [*frames, "[DONE]"])
        return web.Response(text=events, content_type="text/event-stream")


def _call(index, call):
    function = {"name": call[0], "arguments": json.dumps(call[1])}
    return {"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function}


def _seen(messages):
    seen = Seen(after_tool=messages[-1]["role"] == "tool")
    for message in messages:
        content = message.get("content") or ""
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = "".join(part.get("text", "") for part in parts)
        if message["role"] == "user":
            seen.questions.append(text)
            addresses = [part["image_url"]["url"] for part in parts if "image_url" in part]
            seen.images += [base64.b64decode(each.partition(",")[2]) for each in addresses]
        elif message["role"] == "tool":
            seen.results.append(text)
        elif message["role"] == "assistant":
            seen.answers += filter(None, [text])
            seen.calls += len(message.get("tool_calls") or ())
    return seen
