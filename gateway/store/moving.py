"""Copy a data folder into an empty PostgreSQL database: all of it, or none."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from sqlalchemy import Connection, MetaData, Table, func, select
from sqlalchemy.exc import DBAPIError

from gateway.errors import OperatorError
from gateway.store import leases, privacy
from gateway.store.files import parts_of, write_part
from gateway.store.opening import FILES_FOLDER, sole_server
from gateway.store.postgres import (
    APPLICATION,
    PostgresTransaction,
    alone,
    cause_of,
    open_postgres,
    storable,
)
from gateway.store.sqlite import SqliteTransaction, open_sqlite

# Each store keeps these for itself.
_NOT_MOVED = ("alembic_version", "commits")
_BATCH_ROWS = 1000
_BATCH_BYTES = 8 * 2**20


def move_folder(folder: Path, url: SecretStr) -> dict[str, int]:
    """Returns how many rows each table had. The folder is left as it is."""
    if not (folder / privacy.DATABASE).is_file():
        raise OperatorError(f"{folder} holds no Threadline store. Check THREADLINE_DATA_DIR.")
    with ExitStack() as stack:
        stack.enter_context(sole_server(folder, "Stop it before moving its data."))
        source = stack.enter_context(closing(open_sqlite(folder)))
        stack.callback((postgres := open_postgres(url)).dispose)
        try:
            source.execute("BEGIN IMMEDIATE")
            with alone(postgres) as target:
                return _move(source, target, folder / FILES_FOLDER)
        except (DBAPIError, OSError, sqlite3.Error) as error:
            cause = cause_of(error) if isinstance(error, DBAPIError) else error
            raise OperatorError(f"Nothing was moved: {cause}") from None


def _move(source: sqlite3.Connection, target: Connection, files: Path) -> dict[str, int]:
    ours, theirs = SqliteTransaction(source), MetaData()
    names = ours("SELECT name FROM sqlite_master WHERE type = 'table'").scalars()
    theirs.reflect(target, only=lambda name, _: name in names and name not in _NOT_MOVED)
    _check_unused(target, theirs.sorted_tables)
    counts = {}
    for table in theirs.sorted_tables:
        counts[table.name] = 0
        for batch in _batches(source.execute(f"SELECT * FROM {table.name}")):
            target.execute(table.insert(), batch)
            counts[table.name] += len(batch)
        _continue_numbering(ours, target, table)
    sql = PostgresTransaction(target)
    for file_id in ours("SELECT id FROM files").scalars():
        if (path := files / file_id).exists():
            for number, part in parts_of(path.read_bytes()):
                write_part(file_id, number, part, sql)
    leases.release_all(sql)
    return counts


def _check_unused(target: Connection, tables: Sequence[Table]) -> None:
    for table in tables:
        if target.execute(select(1).select_from(table).limit(1)).first():
            raise OperatorError(
                f"The database is not empty: its table {table.name} has rows. Nothing was moved. "
                "Point THREADLINE_DATABASE_URL at a new database, and start no node on it yet."
            )
    others = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
                AND application_name = :application AND pid <> pg_backend_pid()"""
    if PostgresTransaction(target)(others, application=APPLICATION).first():
        raise OperatorError("A Threadline is running on the database. Stop it, then move again.")


def _batches(rows: sqlite3.Cursor) -> Iterator[list[dict[str, Any]]]:
    names = [column[0] for column in rows.description]
    batch, size = [], 0
    for row in rows:
        batch.append(dict(zip(names, map(storable, row), strict=True)))
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _continue_numbering(source: SqliteTransaction, target: Connection, table: Table) -> None:
    """Past pruned rows too: a job's number lives on in references and in sessions' ids."""
    if (column := table.autoincrement_column) is None:
        return
    given = source("SELECT seq FROM sqlite_sequence WHERE name = :t", t=table.name)
    if last := max(given.scalar() or 0, target.scalar(select(func.max(column))) or 0):
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        target.execute(select(func.setval(sequence, last)))
