"""Set a chat up. It keeps everything in memory, so it needs nothing that `serve` holds."""

import asyncio
import io
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from adapters.pool import Pool
from gateway.agents import require_agent, runtime_for
from gateway.config import Config, examine_config, load_account, load_config, require_sound
from gateway.environment import read_environment
from gateway.errors import ConfigError, OperatorError
from gateway.logs import configure_logging, keep_out_of_logs
from gateway.platforms import platforms
from gateway.terminal import keyboard
from gateway.terminal.conversation import Conversation
from gateway.variables import is_on
from runtime.agent_service import AgentService
from runtime.errors import UnknownAgent


def launch(agent: str | None, own_agent: Mapping[str, str] | None, downloads: Path) -> bool:
    """False if the input was a script, and some of it failed.

    `own_agent` holds the settings of an agent that takes the place of "default".
    """
    configure_logging("warning")
    config = _config(read_environment())
    if own_agent:
        given = load_config({**own_agent, "THREADLINE_CONFIG": os.devnull}).agents
        config = replace(config, agents={**config.agents, **given})
    keep_out_of_logs(config.secrets())
    require_agent(config)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    keyboard.prepare()
    with asyncio.Runner() as loop:
        pool = loop.run(_open_pool())
        try:
            service = loop.run(_open_service(config, pool, agent))
            conversation = Conversation(loop, service, config.settings, downloads)
            conversation.hold()
        finally:
            loop.run(pool.close())
    return keyboard.is_interactive() or not conversation.has_failed


async def _open_pool() -> Pool:
    return Pool()


async def _open_service(config: Config, pool: Pool, agent: str | None) -> AgentService:
    service = AgentService(runtime_for(config, pool.session))
    try:
        service.select(name=agent)
    except UnknownAgent as error:
        raise OperatorError(f"--agent: {error}") from None
    return service


def _config(environment: Mapping[str, str]) -> Config:
    """A platform that is only half set up does not stand in the way."""
    config, problems = examine_config(environment)
    ignored = {each for each in problems if each.startswith(f"{config.file}: accounts.")}
    for platform in platforms().values():
        try:
            if is_on(platform, environment):
                load_account(platform, environment)
        except ConfigError as error:
            ignored.update(str(error).splitlines())
    return require_sound(config, [each for each in problems if each not in ignored])
