"""Runs any suite on PostgreSQL: `pytest -p tests.scaling.on_postgres tests/contract`."""

import pytest

from tests.support.servers import Postgres
from tests.support.world import World


@pytest.fixture(scope="session", autouse=True)
def every_world_on_postgres():
    create = World.__init__

    def create_on_postgres(world, folder, platforms, settings):
        create(world, folder, platforms, {"THREADLINE_DATABASE_URL": server.new_url()} | settings)

    with Postgres() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(World, "__init__", create_on_postgres)
        yield
