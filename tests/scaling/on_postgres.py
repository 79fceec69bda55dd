"""Runs any suite on PostgreSQL: `pytest -p tests.scaling.on_postgres tests/contract`."""

from functools import cache

import pytest

from tests.support.servers import Postgres
from tests.support.world import World


@pytest.fixture(scope="session", autouse=True)
def every_world_on_postgres():
    own = World.environment
    with Postgres() as server, pytest.MonkeyPatch.context() as patch:
        url_for = cache(lambda folder: server.new_url())
        patch.setattr(
            World,
            "environment",
            lambda world: {"THREADLINE_DATABASE_URL": url_for(world.folder)} | own(world),
        )
        yield
