import socket

import aiohttp
import pytest

from tests.onboarding.support import free_port
from tests.support.clock import until

pytestmark = pytest.mark.realtime

# Stands where the SDK would, and is awaitable as the SDK is inside an event loop.
NGROK = """
import asyncio, os
class Listener:
    def __init__(self, address): self.address = address
    def url(self): return f"http://{self.address}"
    async def close(self): print("tunnel closed")
async def forward(address, authtoken):
    print("tunnel opening")
    await asyncio.sleep(float(os.environ.get("TUNNEL_SECONDS", 0)))
    return Listener(address)
"""


@pytest.fixture
def with_ngrok(folder, agent):
    (folder / "ngrok.py").write_text(NGROK)
    return {
        "THREADLINE_AGENT_URL": agent.url,
        "PYTHONPATH": str(folder),
        "NGROK_AUTHTOKEN": "ngrok-token",
        # It answers, but not as an ngrok agent.
        "NGROK_AGENT_API": agent.url,
    }


async def test_a_tunnel_is_registered_and_doctor_finds_it(simulate, with_ngrok, spawn, threadline):
    sim, port = await simulate("whatsapp"), free_port()
    sim.webhook_url = f"http://127.0.0.1:{port}/webhooks/whatsapp"
    settings = sim.environment() | with_ngrok
    serve = await spawn("serve", "--tunnel", "--port", str(port), **settings)
    await serve.expect(f"whatsapp: the webhook is {sim.webhook_url}")
    assert sim.app.callback_url == sim.webhook_url
    await sim.say(room := sim.room(), "hello")
    await until(lambda: room.text == "You said: hello")
    outcome = await threadline("doctor", **settings)
    assert outcome.code == 0 and sim.webhook_url in outcome.text
    assert await serve.interrupt() == 0
    assert "tunnel closed" in serve.text
    assert "--tunnel" in (await threadline("doctor", **settings)).text


async def test_ctrl_c_during_start_up_is_one_line(with_ngrok, spawn):
    settings = with_ngrok | {"THREADLINE_API_TOKEN": "t" * 32, "TUNNEL_SECONDS": "600"}
    serve = await spawn("serve", "--tunnel", "--port", "0", **settings)
    await serve.expect("tunnel opening")
    assert await serve.interrupt() == 130
    assert serve.text.splitlines()[-2:] == ["^C", "Stopped."]


async def test_the_api_alone_is_enough_and_the_flag_outranks_the_role_setting(agent, spawn):
    settings = {"THREADLINE_AGENT_URL": agent.url, "THREADLINE_API_TOKEN": "t" * 32}
    serve = await spawn("serve", "--port", "0", "--role", "all", THREADLINE_ROLE="x", **settings)
    async with aiohttp.request("GET", f"{await serve.listening()}/healthz") as response:
        assert response.status == 200


async def test_no_platform_or_a_taken_port_is_one_line(agent, spawn):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ("serve", "--port", str(taken.getsockname()[1]))
        for token, cause in (("", "threadline init"), ("t" * 32, "another --port")):
            serve = await spawn(
                *arguments, THREADLINE_AGENT_URL=agent.url, THREADLINE_API_TOKEN=token
            )
            assert await serve.ended() == 1
            [line] = serve.text.splitlines()
            assert cause in line
