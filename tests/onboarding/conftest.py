import asyncio
import os
from contextlib import AsyncExitStack

import pytest

from gateway.onboarding.interview import setting_names
from gateway.simulators import simulator_for
from tests.onboarding.support import Process, invoke
from tests.support.agent import ScriptedAgent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty working folder, and none of the developer's own settings."""
    monkeypatch.chdir(tmp_path)
    for name in set(setting_names()) & set(os.environ):
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def agent(stack):
    return await stack.enter_async_context(ScriptedAgent())


@pytest.fixture
def simulate(stack):
    async def simulate(platform, **switches):
        sim = simulator_for(platform)
        vars(sim).update(switches)
        return await stack.enter_async_context(sim)

    return simulate


@pytest.fixture
def threadline():
    """Run a command in this process, beside the servers on the test's loop."""
    return lambda *arguments, **settings: asyncio.to_thread(invoke, *arguments, **settings)


@pytest.fixture
def spawn(stack):
    """Run a command as a process of its own, on a terminal."""
    return lambda *arguments, **settings: stack.enter_async_context(Process(arguments, settings))
