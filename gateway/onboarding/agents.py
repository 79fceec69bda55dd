"""Whether the configured agents answer."""

import asyncio
import time
from contextlib import suppress
from uuid import uuid4

from adapters.contract.setup import Finding
from adapters.pool import Pool
from gateway.agents import require_agent, runtime_for
from gateway.config import Config
from gateway.errors import OperatorError
from gateway.logs import redact
from runtime.agent import Agent
from runtime.chat_service import ChatService
from runtime.errors import Failure, RunFailure
from runtime.requests import Caller, ChatRequest

LET_US_IN = "check the agent's URL, token and protocol (THREADLINE_AGENT_*, or threadline.toml)"
_FIXES = {
    Failure.UNREACHABLE: "start the agent, or correct its URL",
    Failure.REFUSED: LET_US_IN,
}
_QUESTION = "This is a connection test. Use no tools, and reply with one word."
_CALLER = Caller(platform="terminal", user_id="doctor")
_RUN_SECONDS = 120


def import_agents(config: Config) -> None:
    """The user's code may not expect a running event loop. `check_agents` reports what fails."""
    with suppress(OperatorError):
        require_agent(config)


async def check_agents(config: Config, pool: Pool, *, run: bool = False) -> list[Finding]:
    try:
        # Its sessions are in memory, so a trial leaves nothing in the store.
        service = ChatService(runtime_for(config, pool.session))
    except OperatorError as error:
        return [Finding(str(error), "run `threadline init`, or see docs/agents.md")]
    return await asyncio.gather(*(_check(each, service, run) for each in service.agents()))


async def _check(agent: Agent, service: ChatService, run: bool) -> Finding:
    subject = f"the agent {agent.name!r}"
    try:
        await agent.runner.check()
        if not run:
            return Finding(f"{subject} is ready; no run was started")
        started = time.monotonic()
        request = ChatRequest(
            prompt=_QUESTION, session_id=uuid4().hex, agent=agent.name, caller=_CALLER
        )
        async with asyncio.timeout(_RUN_SECONDS):
            reply = await service.execute(request)
    except RunFailure as failure:
        if failure.code == Failure.HALTED:
            return Finding(
                f"{subject} is ready, but turned the trial away: {failure}", is_note=True
            )
        fix = _FIXES.get(failure.code, "look in the agent's own log")
        return Finding(f"{agent.name!r}: {redact(failure.in_full)}", fix)
    except TimeoutError:
        return Finding(f"{subject} took over {_RUN_SECONDS} s", "look in the agent's own log")
    outcome = "a question" if reply.interrupts else f"{len(reply.text)} characters"
    return Finding(f"{subject} answered with {outcome} in {time.monotonic() - started:.1f} s")
