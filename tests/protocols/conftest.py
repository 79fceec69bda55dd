import socket
from contextlib import AsyncExitStack

import pytest
from starlette.applications import Starlette

from gateway.app import create_app
from gateway.server import listening
from tests.support.agent import ScriptedAgent
from tests.support.api import TOKEN


@pytest.fixture
async def world(start):
    return await start(THREADLINE_API_TOKEN=TOKEN)


@pytest.fixture
async def mounted(tmp_path):
    """The address of a gateway under /bots in another app. It has a second agent, "shout"."""

    async def shout(message):
        return message.text.upper()

    async with AsyncExitStack() as stack:
        agent = await stack.enter_async_context(ScriptedAgent())
        environment = {
            "THREADLINE_AGENT_URL": agent.url,
            "THREADLINE_API_TOKEN": TOKEN,
            "THREADLINE_DATA_DIR": str(tmp_path),
        }
        app = Starlette()
        create_app(agents={"shout": shout}, environment=environment).mount_in(app, "/bots")
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        await stack.enter_async_context(app.router.lifespan_context(app))
        await stack.enter_async_context(listening(app, listener))
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/bots"
