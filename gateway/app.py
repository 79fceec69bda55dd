"""The Starlette app, to serve by itself or inside another."""

import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from gateway import api
from gateway.agents import require_agent
from gateway.config import Code, Config, load_config
from gateway.environment import read_environment
from gateway.errors import ConfigError
from gateway.logs import keep_out_of_logs
from gateway.node import running
from gateway.operations import probes
from gateway.webhooks import receive_webhook
from runtime.agent import Agent
from runtime.hooks import PostHook, PreHook

log = logging.getLogger(__name__)

_NOT_STARTED = (
    "Threadline was mounted but never started, because a mounted app's lifespan is not run. "
    "In place of app.mount(prefix, threadline), call threadline.mount_in(app, prefix)."
)


class GatewayApp(Starlette):
    def __init__(self, config: Config) -> None:
        routes = [
            Route("/webhooks/{account:path}", receive_webhook, methods=["GET", "POST"]),
            *probes.routes(config.settings),
            *api.routes(config.settings),
        ]
        super().__init__(routes=routes, lifespan=self.lifespan)
        self.state.config = config

    @asynccontextmanager
    async def lifespan(self, _: object = None) -> AsyncIterator[None]:
        """Start the gateway, and on leaving let its running replies finish."""
        async with (
            running(self.state.config) as self.state.gateway,
            api.running(self.state.gateway),
        ):
            yield

    def mount_in(self, app: Starlette, prefix: str) -> None:
        """Serve under `prefix` in a Starlette or FastAPI app, and start and stop with it."""
        own_lifespan = app.router.lifespan_context

        # Inside the app's own, so that what it opens is there until the last reply has finished.
        @asynccontextmanager
        async def both(host: Any) -> AsyncIterator[Any]:
            async with own_lifespan(host) as state, self.lifespan():
                yield state

        app.mount(prefix, self)
        app.router.lifespan_context = both

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or hasattr(self.state, "gateway"):
            await super().__call__(scope, receive, send)
        else:
            log.error(_NOT_STARTED)
            await PlainTextResponse(_NOT_STARTED, 503)(scope, receive, send)


def create_app(
    *,
    agent: object = None,
    agents: Mapping[str, object] | Sequence[Agent] = (),
    pre_hooks: Sequence[PreHook] = (),
    post_hooks: Sequence[PostHook] = (),
    environment: Mapping[str, str] | None = None,
) -> GatewayApp:
    """The gateway, set up from `environment`: by default the process's variables and `.env`.

    An agent is a function, a framework's agent, a `Runner` or an `Agent`. `agent` is named
    "default", and takes the place of the environment's. The hooks apply to every agent.

    Raises `ConfigError` for settings that are missing or malformed.
    """
    for hooks, kind in ((pre_hooks, PreHook), (post_hooks, PostHook)):
        if not all(isinstance(hook, kind) for hook in hooks):
            raise ConfigError(f"Each such hook must be an instance of a {kind.__name__} class.")
    code = Code(_named(agent, agents), pre_hooks, post_hooks)
    config = load_config(read_environment() if environment is None else environment, code)
    keep_out_of_logs(config.secrets())
    require_agent(config)
    return GatewayApp(config)


def _named(agent: object, agents: Mapping[str, object] | Sequence[Agent]) -> dict[str, object]:
    pairs: list[tuple[str, object]] = [] if agent is None else [("default", agent)]
    if isinstance(agents, Mapping):
        pairs += agents.items()
    elif all(isinstance(each, Agent) for each in agents):
        pairs += ((each.name, each) for each in agents)
    else:
        raise ConfigError('Give each of `agents` a name, as in agents={"support": my_agent}.')
    if len(named := dict(pairs)) < len(pairs):
        raise ConfigError("create_app() is given two agents of one name.")
    return named
