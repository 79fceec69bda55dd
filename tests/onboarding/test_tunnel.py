import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.errors import OperatorError
from gateway.onboarding.tunnel import tunnel

URL = "https://abc123.ngrok-free.example"
TOKEN = "a-secret-ngrok-token"


@pytest.fixture
async def ngrok(stack, monkeypatch):
    """A stand-in for both the SDK and a running agent's API."""
    listener = SimpleNamespace(url=lambda: URL, close=AsyncMock())
    ngrok = SimpleNamespace(forward=AsyncMock(return_value=listener), listener=listener, tunnels=[])
    monkeypatch.setitem(sys.modules, "ngrok", ngrok)

    async def listing(request):
        tunnels = [{"public_url": url, "config": {"addr": to}} for url, to in ngrok.tunnels]
        return web.json_response({"tunnels": tunnels})

    app = web.Application()
    app.router.add_get("/api/tunnels", listing)
    server = await stack.enter_async_context(TestServer(app))
    ngrok.settings = {"NGROK_AGENT_API": str(server.make_url("/")), "NGROK_AUTHTOKEN": TOKEN}
    return ngrok


@pytest.mark.parametrize("upstream", ["http://localhost:8000", "127.0.0.1:8000"])
async def test_a_running_agents_https_tunnel_to_our_port_is_used(ngrok, upstream):
    ngrok.tunnels = [
        ("https://other-port.example", "http://localhost:18000"),
        ("https://other-host.example", "http://nas.example:8000"),
        ("http://plain.example", upstream),
        ("https://ours.example", upstream),
    ]
    async with tunnel(ngrok.settings, "0.0.0.0", 8000) as url:
        assert url == "https://ours.example"
    ngrok.forward.assert_not_called()


@pytest.mark.parametrize("kind", [Mock, AsyncMock])
async def test_otherwise_the_sdk_opens_one_and_closes_it(ngrok, kind):
    ngrok.forward = kind(return_value=ngrok.listener)
    async with tunnel(ngrok.settings | {"NGROK_DOMAIN": "a.example"}, "0.0.0.0", 8000) as url:
        assert url == URL
        ngrok.listener.close.assert_not_awaited()
    ngrok.forward.assert_called_once_with("127.0.0.1:8000", authtoken=TOKEN, domain="a.example")
    ngrok.listener.close.assert_awaited_once()


async def refusal(settings):
    with pytest.raises(OperatorError) as raised:
        async with tunnel(settings, "127.0.0.1", 8000):
            pass
    [line] = str(raised.value).splitlines()
    return line


async def test_each_failure_is_one_line_without_the_token(ngrok, monkeypatch):
    ngrok.forward.side_effect = ValueError("failed", f"Your authtoken:\n{TOKEN}", "ERR_NGROK_105")
    line = await refusal(ngrok.settings)
    assert "ERR_NGROK_105" in line and TOKEN not in line
    assert "NGROK_DOMAIN" in await refusal(ngrok.settings | {"NGROK_DOMAIN": URL})
    del ngrok.settings["NGROK_AUTHTOKEN"]
    assert "needs NGROK_AUTHTOKEN" in await refusal(ngrok.settings)
    monkeypatch.setitem(sys.modules, "ngrok", None)
    assert "[ngrok]" in await refusal(ngrok.settings)
