"""What the commands that work on the store share. They can run while `serve` does."""

import asyncio
from collections.abc import Awaitable, Callable

from gateway.environment import read_environment
from gateway.errors import OperatorError
from gateway.settings import Settings
from gateway.store import privacy
from gateway.store.database import Database, T
from gateway.store.opening import open_database
from gateway.variables import GATEWAY


def with_store(work: Callable[[Settings, Database], Awaitable[T]]) -> T:
    settings = GATEWAY.load(read_environment())
    # Opening would make an empty store, in which a mistyped folder would seem to hold nothing.
    if not settings.database_url and not (settings.data_dir / privacy.DATABASE).exists():
        raise OperatorError(
            f"There is no store in {settings.data_dir}. "
            "Run this where `threadline serve` runs, or set THREADLINE_DATA_DIR."
        )

    async def run() -> T:
        database = open_database(settings)
        try:
            return await work(settings, database)
        finally:
            await database.close()

    return asyncio.run(run())
