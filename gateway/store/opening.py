"""Open the store, in a data folder or on PostgreSQL."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gateway.settings import Settings
from gateway.store.addresses import needs_extra
from gateway.store.database import Database, StoreUnavailable
from gateway.store.files import SqlFiles
from gateway.store.sqlite import SqliteDatabase, open_sqlite

FILES_FOLDER = "files"


def open_files(settings: Settings, database: Database) -> SqlFiles:
    return SqlFiles(database, settings.data_dir / FILES_FOLDER)


def open_database(settings: Settings) -> Database:
    if not settings.database_url:
        return SqliteDatabase(open_sqlite(settings.data_dir))
    with needs_extra("postgres", "THREADLINE_DATABASE_URL"):
        from gateway.store.postgres import SharedDatabase, open_postgres
    return SharedDatabase(open_postgres(settings.database_url))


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
                f"Another Threadline is already serving from {folder}. {advice}"
            ) from None
        yield
    finally:
        os.close(descriptor)
