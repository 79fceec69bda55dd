import asyncio

import aiohttp
import pytest
from typer.testing import CliRunner

from gateway.cli import app
from gateway.errors import OperatorError


@pytest.fixture
def threadline(tmp_path, monkeypatch):
    """Run a command on a world's store, from a thread of its own. Returns (status, output)."""
    monkeypatch.chdir(tmp_path)

    async def run(world, *arguments):
        environment = {"THREADLINE_DATA_DIR": str(world.folder), **world.settings}
        result = await asyncio.to_thread(CliRunner().invoke, app, arguments, env=environment)
        if isinstance(result.exception, OperatorError):
            return 1, f"{result.output}{result.exception}"
        if result.exception and not isinstance(result.exception, SystemExit):
            raise result.exception
        return result.exit_code, result.output

    return run


@pytest.fixture
def call():
    """Returns the status and the body."""

    async def request(world, path, token="", json=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        method, url = "POST" if json else "GET", world.url + path
        async with aiohttp.request(method, url, headers=headers, json=json) as response:
            return response.status, await response.text()

    return request
