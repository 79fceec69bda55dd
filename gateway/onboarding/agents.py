"""Whether the configured agents answer."""

import asyncio
import time
from uuid import uuid4

from adapters.contract.setup import Finding
from adapters.pool import Pool
from gateway.agents import configured_agents, limits_of
from gateway.config import Config
from gateway.errors import OperatorError
from runtime.agent import Agent
from runtime.chat_service import ChatService
from runtime.errors import Failure, RunFailure
from runtime.requests import ChatRequest
from runtime.runtime import Runtime

LET_US_IN = "check the agent's URL, token and protocol (THREADLINE_AGENT_*, or threadline.toml)"
_FIXES = {
    Failure.UNREACHABLE: "start the agent, or correct its URL",
    Failure.REFUSED: LET_US_IN,
}
_QUESTION = "This is a connection test. Use no tools, and reply with one word."
_RUN_SECONDS = 120


async def check_agents(config: Config, pool: Pool, *, run: bool = False) -> list[Finding]:
    try:
        agents = configured_agents(config, pool.session)
    except OperatorError as error:
        return [Finding(str(error), "run `threadline init`, or see docs/agents.md")]
    # Its sessions are in memory, so a trial leaves nothing in the store.
    service = ChatService(Runtime(agents, limits=limits_of(config.settings))) if run else None
    return await asyncio.gather(*(_check(agent, service) for agent in agents))


async def _check(agent: Agent, service: ChatService | None) -> Finding:
    subject = f"the agent {agent.name!r}"
    try:
        await agent.runner.check()
        if not service:
            return Finding(f"{subject} is ready; no run was started")
        started = time.monotonic()
        request = ChatRequest(prompt=_QUESTION, session_id=uuid4().hex, agent=agent.name)
        async with asyncio.timeout(_RUN_SECONDS):
            reply = await service.execute(request)
    except RunFailure as failure:
        fix = _FIXES.get(failure.code, "look in the agent's own log")
        return Finding(f"{agent.name!r}: {failure}", fix)
    except TimeoutError:
        return Finding(f"{subject} took over {_RUN_SECONDS} s", "look in the agent's own log")
    outcome = "a question" if reply.interrupts else f"{len(reply.text)} characters"
    return Finding(f"{subject} answered with {outcome} in {time.monotonic() - started:.1f} s")
