"""Each framework's agent in the gateway's own process, on a scripted model."""

import asyncio
import json
from functools import partial

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.wide import inputs
from benchmarks.wide.framework_agents import BUILDERS
from benchmarks.wide.inputs import CHARACTERS, LAST_WORD, MEBIBYTES, SHAPES
from benchmarks.wide.rig import rigged, until

_CONFIGURED = '[agents.helper]\nmodel = "scripted"\nbase_url = { env = "OPENAI_BASE_URL" }\n'
_NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
}


class _Model:
    """An OpenAI-compatible server that gives `answer`, at the pace of `inputs.streamed`."""

    def __init__(self):
        self.answer = ""
        app = web.Application(client_max_size=2**27)
        app.router.add_post("/v1/chat/completions", self._complete)
        self.server = TestServer(app, host="127.0.0.1")

    async def _complete(self, request):
        head = {"id": "1", "created": 1, "model": "scripted"}
        if not (await request.json()).get("stream"):
            # Only smolagents asks for a whole reply, and it wants code.
            code = f"<code>\nfinal_answer({self.answer!r})\n</code>"
            choice = {"index": 0, "message": {"role": "assistant", "content": code}}
            usage = {"prompt_tokens": 1, "completion_tokens": 1}
            return web.json_response(head | {"choices": [choice], "usage": usage})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        starts = range(0, len(self.answer), 10)
        choices = [{"delta": {"content": self.answer[at : at + 10]}} for at in starts]
        for count, choice in enumerate([*choices, {"delta": {}, "finish_reason": "stop"}]):
            chunk = head | {"object": "chat.completion.chunk", "choices": [{"index": 0} | choice]}
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await asyncio.sleep(0 if count % 40 else 0.002)
        await response.write(b"data: [DONE]\n\n")
        return response


async def frameworks(table):
    model = _Model()
    async with model.server:
        for name in (*BUILDERS, "configured"):
            settings = {
                "THREADLINE_AGENT_URL": None,
                "OPENAI_BASE_URL": str(model.server.make_url("/v1")),
                "OPENAI_API_KEY": "scripted",
                **_NO_TELEMETRY,
            }
            if name in BUILDERS:
                settings["THREADLINE_AGENT"] = f"benchmarks.wide.framework_agents:{name}"
            else:
                settings["config"] = _CONFIGURED
            async with rigged(**settings) as rig:
                answer = partial(_answer, rig, model)
                await table.first(f"{name}: first message", answer, 100)
                await table.row(f"{name}: answer", CHARACTERS, {"": answer})
                cases = {"": partial(_after_turns, rig, model)}
                await table.row(f"{name}: one more, after turns", (5, 50), cases)
                cases = {"": partial(_file_in, rig, model)}
                await table.row(f"{name}: attachment in, MiB", MEBIBYTES, cases)


async def _answer(rig, model, size, room=None, **options):
    model.answer, room = SHAPES["paragraph"](size), room or rig.sim.room()
    earlier = len(room.answers)

    async def ask():
        await rig.sim.deliver(rig.sim.write(room, "hello", **options))
        await until(lambda: len(room.answers) > earlier, 300)

    cost = await rig.cost_of(ask())
    assert LAST_WORD in room.answers[-1].text, f"the answer ends {room.answers[-1].text[-200:]!r}"
    rig.sim.calls.clear()
    return cost


async def _after_turns(rig, model, turns):
    room = rig.sim.room()
    for _ in range(turns):
        await _answer(rig, model, 100, room)
    return await _answer(rig, model, 100, room)


def _file_in(rig, model, size):
    return _answer(rig, model, 100, files=[inputs.document(size)])
