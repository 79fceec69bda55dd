"""The demo's AG-UI server. It has no model: `tricks` scripts every answer."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from gateway.playground.tricks import answer

_ENDINGS = ("RUN_FINISHED", "RUN_ERROR")


@asynccontextmanager
async def scripted_agent(*, paced: bool) -> AsyncIterator[str]:
    """Its address. Unless it is `paced`, it answers without the script's pauses."""

    async def run(request: web.Request) -> web.StreamResponse:
        given = await request.json()
        ids = {"threadId": given["threadId"], "runId": given["runId"]}
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        with suppress(ConnectionError):
            for step in ({"type": "RUN_STARTED"}, *answer(given), {"type": "RUN_FINISHED"}):
                if not isinstance(step, dict):
                    await asyncio.sleep(step if paced else 0)
                    continue
                event = step | ids if step["type"] in ("RUN_STARTED", "RUN_FINISHED") else step
                await response.write(f"data: {json.dumps(event)}\n\n".encode())
                if step["type"] in _ENDINGS:
                    break
        return response

    # Each request carries the conversation's attachments, in base64.
    app = web.Application(client_max_size=256 * 2**20)
    app.router.add_post("/", run)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
