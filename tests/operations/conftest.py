import asyncio

import aiohttp
import pytest

from tests.onboarding.support import invoke


@pytest.fixture
def threadline(tmp_path, monkeypatch):
    """Run a command on a world's store, from a thread of its own. Returns (status, output)."""
    monkeypatch.chdir(tmp_path)

    async def run(world, *arguments):
        environment = {"THREADLINE_DATA_DIR": str(world.folder), **world.settings}
        outcome = await asyncio.to_thread(invoke, *arguments, **environment)
        return outcome.code, outcome.text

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
