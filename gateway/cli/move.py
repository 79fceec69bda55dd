"""`threadline move`."""

import typer

from gateway.errors import OperatorError


def move() -> None:
    """Copy the data folder into PostgreSQL, whole.

    The folder is THREADLINE_DATA_DIR, and THREADLINE_DATABASE_URL names an empty database.
    Stop the server first. The folder is left as it is.
    """
    from gateway.environment import read_environment
    from gateway.store.addresses import needs_extra
    from gateway.variables import GATEWAY

    settings = GATEWAY.load(read_environment())
    if not settings.database_url:
        raise OperatorError(
            "THREADLINE_DATABASE_URL is not set. "
            "Set it to the postgresql:// address of an empty database."
        )
    with needs_extra("postgres", "threadline move"):
        from gateway.store.moving import move_folder
    for table, count in move_folder(settings.data_dir, settings.database_url).items():
        if count:
            typer.echo(f"{count:>9,} {table}")
    typer.echo(
        f"Moved. Start the nodes with this THREADLINE_DATABASE_URL. {settings.data_dir} is no "
        "longer used, and `forget` will not reach it: delete it once the nodes are answering."
    )
