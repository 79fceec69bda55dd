"""Connections to MCP servers. Each run has its own, so that callers share no MCP session."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from fastmcp.client.transports import StdioTransport
from pydantic_ai.mcp import MCPToolset

from runtime.configured.settings import McpServer
from runtime.configured.tools import Guarded
from runtime.errors import Failure, RunFailure
from runtime.requests import Caller
from runtime.tables import nearest

_CONNECTING_SECONDS = 30


@asynccontextmanager
async def connected(name: str, server: McpServer) -> AsyncIterator[Guarded]:
    """Raises `RunFailure` if it cannot be reached, or lacks a tool that its settings name."""
    toolset = _toolset(name, server)
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(_CONNECTING_SECONDS):
                await stack.enter_async_context(toolset)
                offered = [tool.name for tool in await toolset.list_tools()]
        except Exception as error:
            kind = type(error.__cause__ or error).__name__
            cause = f"the MCP server {name} cannot be reached, or refuses us ({kind})"
            raise RunFailure(Failure.FAILED, cause) from None
        # A misspelt name would leave the real tool without its approval or its list of users.
        for tool in server.named_tools:
            if tool not in offered:
                cause = f"the MCP server {name} has no tool {tool}. {nearest(tool, offered)}"
                raise RunFailure(Failure.FAILED, cause)
        yield Guarded(
            toolset, server.users, server.tool_users, server.tools, server.approval, f"{name}_"
        )


def _toolset(name: str, server: McpServer) -> MCPToolset[Caller]:
    options: dict[str, Any] = {
        "id": name,
        "tool_error_behavior": "failed",
        "init_timeout": _CONNECTING_SECONDS,
        "read_timeout": server.timeout_seconds,
    }
    if server.url:
        headers = {key: value.get_secret_value() for key, value in server.headers.items()}
        if server.token:
            headers["Authorization"] = f"Bearer {server.token.get_secret_value()}"
        return MCPToolset(server.url, headers=headers, **options)
    variables = {key: value.get_secret_value() for key, value in server.environment.items()}
    program, *arguments = server.command
    return MCPToolset(StdioTransport(program, arguments, variables, keep_alive=False), **options)
