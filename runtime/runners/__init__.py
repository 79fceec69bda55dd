"""Runners for agents behind a URL."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

import aiohttp

from runtime.limits import Limits
from runtime.runner import Runner
from runtime.runners.agent_kernel import AgentKernelRunner
from runtime.runners.agui import AguiRunner
from runtime.runners.caipe import CaipeRunner
from runtime.runners.http import AgentServer

__all__ = ["Runner", "remote_runner"]


def remote_runner(
    protocol: Literal["agui", "caipe", "agent-kernel"],
    url: str,
    session: aiohttp.ClientSession | None = None,
    *,
    token: str | None = None,
    headers: Mapping[str, str] = MappingProxyType({}),
    agent_id: str | None = None,
    history: Literal["all", "new"] = "all",
    limits: Limits = Limits(),  # noqa: B008
) -> Runner:
    """Without a `session`, each call makes its own."""
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    server = AgentServer(session, {**bearer, **headers}, limits.event_bytes)
    match protocol:
        case "agui":
            return AguiRunner(server, url, history)
        case "caipe":
            return CaipeRunner(server, url, agent_id or "default")
        case "agent-kernel":
            return AgentKernelRunner(server, url, agent_id)
