import sys
import types

import pytest

from tests.frameworks.model_server import ModelServer

_NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_TESTING": "true",
}


@pytest.fixture
async def model(monkeypatch, tmp_path):
    """Every OpenAI client that is made in the test talks to it, and no framework reports home."""
    async with ModelServer() as server:
        places = {"OPENAI_BASE_URL": server.url, "CREWAI_STORAGE_DIR": str(tmp_path / "crew")}
        for name, value in (_NO_TELEMETRY | places | {"OPENAI_API_KEY": "scripted"}).items():
            monkeypatch.setenv(name, value)
        yield server
    # An example keeps its client, and so this server's address.
    for name in [name for name in sys.modules if name.startswith("examples.")]:
        del sys.modules[name]


@pytest.fixture
def serve(start, monkeypatch, tmp_path):
    """A gateway whose agent is an object, a `module:object`, or else the world's scripted one."""

    async def serve(agent=None, platform="slack", toml="", **settings):
        if agent is not None:
            if not isinstance(agent, str):
                monkeypatch.setitem(sys.modules, "under_test", types.SimpleNamespace(agent=agent))
                agent = "under_test:agent"
            settings |= {"THREADLINE_AGENT": agent, "THREADLINE_AGENT_URL": None}
        if toml:
            (tmp_path / "threadline.toml").write_text(toml)
            settings["THREADLINE_CONFIG"] = str(tmp_path / "threadline.toml")
        return await start(platform, **settings)

    return serve
