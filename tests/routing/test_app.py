import asyncio
import socket
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest
from fastapi import FastAPI
from starlette.applications import Starlette

from gateway import Agent, AgentRequestText, ConfigError, PostHook, PreHook, create_app
from gateway.server import listening
from gateway.simulators import simulator_for
from runtime.local import local_runner
from tests.support.configured import agent_tables


class Before(PreHook):
    def __init__(self, mark):
        self.mark = mark

    async def on_run(self, session, agent, requests):
        return [AgentRequestText(prompt=f"{requests[0].prompt} {self.mark}")]


class After(PostHook):
    def __init__(self, mark):
        self.mark = mark

    async def on_run(self, session, requests, agent, reply):
        return replace(reply, text=f"{reply.text} {self.mark}")


async def slow(turn):
    await asyncio.sleep(5)
    yield f"slow: {turn.text}"


async def quick(turn):
    yield f"quick: {turn.text}"


@pytest.fixture
async def sim():
    async with simulator_for("telegram") as simulator:
        yield simulator


@pytest.fixture
def environment(sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return sim.environment()


@asynccontextmanager
async def hosting(app, sim):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sim.webhook_url = f"http://127.0.0.1:{listener.getsockname()[1]}/bots/webhooks/telegram"
        async with app.router.lifespan_context(app) as state, listening(app, listener):
            yield state


@pytest.mark.parametrize("framework", [Starlette, FastAPI])
async def test_a_mounted_gateway_starts_and_drains_inside_the_apps_own_life(
    sim, environment, framework
):
    room, at_shutdown = sim.room(), []

    @asynccontextmanager
    async def lifespan(app):
        yield {"pool": "open"}
        at_shutdown.append(room.text)

    app = framework(lifespan=lifespan)
    create_app(agent=slow, environment=environment).mount_in(app, "/bots")
    async with hosting(app, sim) as state:
        assert state == {"pool": "open"}
        assert (await sim.say(room, "hi")).status == 200
        await asyncio.sleep(1)
    assert at_shutdown == ["slow: hi"]


async def test_a_gateway_that_was_mounted_without_its_lifespan_says_what_to_do(
    sim, environment, caplog
):
    app = FastAPI()
    app.mount("/bots", create_app(agent=quick, environment=environment))
    async with hosting(app, sim):
        assert (await sim.say(sim.room(), "hi")).status == 503
    assert "mount_in" in caplog.text


async def test_agents_and_hooks_are_given_in_code_and_routed_by_the_file(
    sim, environment, tmp_path
):
    (tmp_path / "threadline.toml").write_text('[[routes]]\nagent = "second"')
    second = Agent("second", local_runner(quick), "", [Before("a")], [After("d")])
    app = Starlette()
    create_app(
        agent=slow,
        agents=[second],
        pre_hooks=[Before("b")],
        post_hooks=[After("c")],
        environment=environment,
    ).mount_in(app, "/bots")
    async with hosting(app, sim):
        await sim.say(room := sim.room(), "hi")
        await asyncio.sleep(1)
    assert room.text == "quick: hi a b c d"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"agent": 5}, "is not an agent"),
        ({"agents": [quick]}, "a name"),
        ({"agents": {"My Agent": quick}}, "lower-case"),
        ({"agent": quick, "agents": {"default": quick}}, "two agents"),
        ({"agent": quick, "pre_hooks": [Before]}, "instance of a PreHook"),
    ],
)
async def test_a_wrong_argument_is_named(environment, arguments, said):
    with pytest.raises(ConfigError, match=said):
        create_app(**arguments, environment=environment)


async def test_agents_and_hooks_are_found_by_name_and_run_in_order(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "shop_code.py").write_text(
        f"from {__name__} import After, Before, quick\n"
        "a, b, c, d = Before('a'), Before('b'), After('c'), After('4417')"
    )
    toml = """
        hooks = { pre = "shop_code:b", post = ["shop_code:c"], guardrails.input.deny = ["rude"] }
        [agents.default.hooks]
        pre = ["shop_code:a"]
        post = ["shop_code:d"]
        guardrails.output.mask = ["44"]
    """
    world = await serve(
        toml + agent_tables("red"), agents=["red"], THREADLINE_AGENT="shop_code:quick"
    )
    room = await world.ask("hi")
    assert room.text.startswith("quick: hi a b c ") and room.text.endswith("17")
    assert "44" not in room.text
    for words in ("/use red", "rude", "44"):
        await world.ask(words, room)
    assert room.answers[-1].text == "red heard: 44 b c"
    assert len(world.agents["red"].runs) == 1
