"""What the commands that work on the store share. They can run while `serve` does."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.errors import OperatorError

if TYPE_CHECKING:
    from gateway.settings import Settings
    from gateway.store.database import Database, Transaction


def _possible_account(account: str | None) -> str | None:
    """A mistyped one would seem to hold nothing. It need not be set up any longer."""
    from gateway.platforms import platforms
    from gateway.store import api_runs
    from runtime.tables import nearest

    known = [*platforms(), api_runs.ACCOUNT]
    if account is not None and (platform := account.partition("/")[0]) not in known:
        raise OperatorError(f"--account: there is no {platform!r}. {nearest(platform, known)}")
    return account


AccountOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        callback=_possible_account,
        help="Only this account, such as slack, slack/support or api.",
    ),
]


def with_store[T](work: Callable[[Settings, Database], Awaitable[T]]) -> T:
    import asyncio

    from gateway.environment import read_environment
    from gateway.store import privacy
    from gateway.store.opening import open_database
    from gateway.variables import GATEWAY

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


def in_transaction[T](work: Callable[[Transaction], T]) -> T:
    return with_store(lambda _, database: database.run(work))
