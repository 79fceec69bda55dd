"""The store in a data folder. Queries go straight to `sqlite3`, which spares a process 12 MB."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from gateway.store import privacy
from gateway.store.database import Database, Outcome, Rows, StoreUnavailable, Work
from gateway.store.schema import is_current, upgrade


class SqliteTransaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def __call__(self, sql: str, /, **values: object) -> Rows:
        cursor = self._connection.execute(sql, values)
        rows = Rows((column[0] for column in cursor.description or ()), cursor)
        rows.rowcount = cursor.rowcount
        return rows


class SqliteDatabase(Database):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
        self._connection = connection

    def _transact(self, works: list[Work[Any]]) -> list[Outcome]:
        sql = SqliteTransaction(self._connection)
        try:
            with self._connection:
                sql("BEGIN IMMEDIATE")
                return [(work(sql), None) for work in works]
        except sqlite3.Error as error:
            raise StoreUnavailable(str(error)) from None

    def _disconnect(self) -> None:
        self._connection.close()


def open_sqlite(folder: Path) -> sqlite3.Connection:
    path = folder / privacy.DATABASE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        privacy.make_private(folder)
        with closing(_connect(path)) as connection:
            sql = SqliteTransaction(connection)
            if not (sql("PRAGMA table_info(alembic_version)") and is_current(sql)):
                _upgrade(connection)
        return _connect(path)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise StoreUnavailable(f"Cannot open {path}: {cause}. Check THREADLINE_DATA_DIR.") from None


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=2, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    return connection


def _upgrade(connection: sqlite3.Connection) -> None:
    from sqlalchemy import create_engine, exc

    try:
        with create_engine("sqlite://", creator=lambda: connection).begin() as wrapped:
            wrapped.exec_driver_sql("BEGIN IMMEDIATE")
            upgrade(wrapped)
    except exc.DBAPIError as error:
        raise sqlite3.Error(error.orig) from None
