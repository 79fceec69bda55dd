import os
from contextlib import AsyncExitStack, contextmanager

import pytest

from tests.support.servers import Kafka, Missing, Moto, Nats, Postgres
from tests.support.world import World


@contextmanager
def running(server):
    try:
        with server:
            yield server
    except Missing as missing:
        if os.environ.get("CI"):
            pytest.fail(f"{missing}, and CI must run every test", pytrace=False)
        pytest.skip(str(missing))


def server_fixture(kind):
    @pytest.fixture(scope="session")
    def server():
        with running(kind()) as started:
            yield started

    return server


postgres, nats, kafka, moto = map(server_fixture, (Postgres, Nats, Kafka, Moto))


@pytest.fixture
def sqs(moto, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in moto.environment().items():
        monkeypatch.setenv(name, value)
    return moto


@pytest.fixture
def shared(postgres):
    """The settings of an empty shared database."""
    return {"THREADLINE_DATABASE_URL": postgres.new_url()}


@pytest.fixture
async def join(start):
    """Start one more node beside a world's. Webhooks go to it until `route_to` moves them."""
    async with AsyncExitStack() as nodes:

        async def join_world(world, **settings):
            node = World(world.folder, world.sims.values(), world.settings | settings)
            node.agent = world.agent
            nodes.push_async_exit(node)
            await node.start()
            return node

        yield join_world
