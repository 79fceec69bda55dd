"""Start the simulators, the agent and the real gateway between them, and leave nothing behind."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory

from gateway.agents import runtime_for
from gateway.app import GatewayApp
from gateway.config import Code, Config, load_config
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.node import Gateway
from gateway.playground.agent import scripted_agent
from gateway.playground.timeline import Timeline
from gateway.playground.watched import WatchedRunner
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
    timeline: Timeline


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
        timeline = Timeline()
        app = GatewayApp(_config({**environment, **_SETTINGS, **agent}, timeline))
        await stack.enter_async_context(serving(app, listener))
        await _until_connected(app.state.gateway)
        yield Stage(app.state.gateway, simulators, timeline)


def _config(environment: Mapping[str, str], timeline: Timeline) -> Config:
    config = load_config(environment)
    keep_out_of_logs(config.secrets())
    watched = WatchedRunner(runtime_for(config).agent(None).runner, timeline)
    # The cap ends loops with mail robots. Here it would only leave a person unanswered.
    uncapped = [
        replace(each, platform=replace(each.platform, turns_per_hour=None))
        for each in config.accounts
    ]
    return replace(config, accounts=uncapped, code=Code({"default": watched}))


async def _until_connected(gateway: Gateway) -> None:
    for account in gateway.accounts.values():
        try:
            await asyncio.wait_for(account.connected.wait(), _CONNECT_SECONDS)
        except TimeoutError:
            raise OperatorError(f"{account.name} could not connect to its simulator.") from None
