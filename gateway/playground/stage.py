"""Start the simulators, the agent and the real gateway between them, and leave nothing behind."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory

from gateway.app import create_app
from gateway.errors import OperatorError
from gateway.node import Gateway
from gateway.playground.agent import scripted_agent
from gateway.process import listen
from gateway.server import serving
from gateway.simulators import simulator_for
from gateway.simulators.simulator import Simulator

_CONNECT_SECONDS = 60
_SETTINGS = {
    "THREADLINE_CONFIG": os.devnull,
    "THREADLINE_GRACE_SECONDS": "0",
    # Someone is watching, and would rather hear at once that their agent is not running.
    "THREADLINE_AGENT_PATIENCE_SECONDS": "0",
}


@dataclass(frozen=True, slots=True)
class Stage:
    gateway: Gateway
    simulators: Mapping[str, Simulator]


@asynccontextmanager
async def staged(
    platforms: Sequence[str], agent: Mapping[str, str], *, paced: bool = True
) -> AsyncIterator[Stage]:
    """`agent` holds the settings of the user's own agent. With none, the scripted one answers.

    The gateway gets no other setting from the process or the working directory.
    """
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="threadline-demo-"))
        environment = {"THREADLINE_DATA_DIR": folder}
        if not agent:
            url = await stack.enter_async_context(scripted_agent(paced=paced))
            agent = {"THREADLINE_AGENT_URL": url}
        listener = stack.enter_context(listen("127.0.0.1", 0))
        simulators = {name: simulator_for(name) for name in platforms}
        for name, simulator in simulators.items():
            simulator.people = [simulator.person(each) for each in ("You", "Colleague")]
            await stack.enter_async_context(simulator)
            simulator.webhook_url = f"http://127.0.0.1:{listener.getsockname()[1]}/webhooks/{name}"
            environment |= simulator.environment()
        app = create_app(environment={**environment, **_SETTINGS, **agent})
        await stack.enter_async_context(serving(app, listener))
        await _prepare(app.state.gateway)
        yield Stage(app.state.gateway, simulators)


async def _prepare(gateway: Gateway) -> None:
    for account in gateway.accounts.values():
        # The cap ends loops with mail robots. Here it would only leave a person unanswered.
        account.platform = replace(account.platform, turns_per_hour=None)
        try:
            await asyncio.wait_for(account.connected.wait(), _CONNECT_SECONDS)
        except TimeoutError:
            raise OperatorError(f"{account.name} could not connect to its simulator.") from None
