"""Open the store, in a data folder or on PostgreSQL, and bring its schema up to date."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from gateway.settings import Settings
from gateway.store import privacy
from gateway.store.addresses import needs_extra
from gateway.store.database import Database, StoreUnavailable
from gateway.store.files import SqlFiles

FILES_FOLDER = "files"
_MIGRATIONS = Path(__file__).with_name("migrations")


def open_files(settings: Settings, database: Database) -> SqlFiles:
    return SqlFiles(database, settings.data_dir / FILES_FOLDER)


def open_database(settings: Settings) -> Database:
    if not settings.database_url:
        return Database(open_sqlite(settings.data_dir))
    with needs_extra("postgres", "THREADLINE_DATABASE_URL"):
        from gateway.store.postgres import SharedDatabase, open_postgres
    return SharedDatabase(open_postgres(settings.database_url, migrate))


def open_sqlite(folder: Path) -> Engine:
    path = folder / privacy.DATABASE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        privacy.make_private(folder)
        engine = _sqlite_engine(path)
        with engine.begin() as connection:
            migrate(connection)
    except (OSError, DBAPIError) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error.strerror
        raise StoreUnavailable(f"cannot open {path}: {cause}. Check THREADLINE_DATA_DIR.") from None
    return engine


@contextmanager
def sole_server(
    folder: Path, advice: str = "Stop it, or give this one its own THREADLINE_DATA_DIR."
) -> Iterator[None]:
    """Hold the data folder. The system lets go of the lock however the process ends."""
    descriptor = os.open(folder / "serve.lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StoreUnavailable(
                f"another Threadline is already serving from {folder}. {advice}"
            ) from None
        yield
    finally:
        os.close(descriptor)


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        poolclass=StaticPool,
        connect_args={"check_same_thread": False, "isolation_level": None, "timeout": 2},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def take_write_lock(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def migrate(connection: Connection) -> None:
    known = sorted(path.name[:4] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    if inspect(connection).has_table("alembic_version"):
        current = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if current == known[-1]:
            return
        if current not in known:
            raise StoreUnavailable("the store was written by a newer Threadline. Upgrade this one.")
    # Imported late: most starts have nothing to migrate, and Alembic is slow to load.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
