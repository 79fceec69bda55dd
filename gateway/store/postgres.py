"""The store on PostgreSQL. One lock for each batch gives all nodes SQLite's single writer."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from pydantic import SecretStr
from sqlalchemy import Connection, Engine, create_engine, text
from sqlalchemy.exc import DBAPIError

from gateway.errors import OperatorError
from gateway.store.addresses import parse_address
from gateway.store.database import (
    CommitInDoubt,
    Database,
    Outcome,
    Rows,
    StoreUnavailable,
    Transaction,
    Work,
)
from gateway.store.schema import is_current, upgrade

_VARIABLE = "THREADLINE_DATABASE_URL"
_FORM = "postgresql://user:password@host:5432/database"
APPLICATION = "threadline"
_LOCK = int.from_bytes(b"threadln")
# The server ends the session of a node that goes quiet while it holds the lock.
_HOLD_SECONDS = 2
_STATEMENT_SECONDS = 4
_ANSWER_SECONDS = 5
_CONNECT_SECONDS = 3
# Callers that queued up behind a failure share it, instead of each waiting for their own.
_AWAY_SECONDS = 0.25
_FORGET_WRITERS_SECONDS = 7 * 86_400
_statement = cache(text)


def _begin(hold_seconds: int, statement_seconds: int) -> str:
    """One round trip. The settings are local, so they also hold behind a transaction pooler."""
    return f"""BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = '{hold_seconds}s';
        SET LOCAL tcp_user_timeout = '{hold_seconds}s';
        SET LOCAL statement_timeout = '{statement_seconds}s';
        SELECT pg_advisory_xact_lock({_LOCK})"""


_BEGIN = _begin(_HOLD_SECONDS, _STATEMENT_SECONDS)


class _Link(psycopg.Connection[Any]):
    """Gives up on a server that takes packets but does not answer, which TCP never would."""

    patience: float | None = _ANSWER_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            self.close()
            raise psycopg.OperationalError("the server does not answer") from None


class PostgresTransaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __call__(self, sql: str, /, **values: object) -> Rows:
        values = {name: storable(each) for name, each in values.items()}
        result = self._connection.execute(_statement(sql), values)
        rows = Rows(result.keys(), result) if result.returns_rows else Rows()
        rows.rowcount = result.rowcount
        return rows


def cause_of(error: DBAPIError) -> str:
    """Only the first line, since the rest can quote the row."""
    return str(error.orig).partition("\n")[0]


def storable(value: Any) -> Any:
    """Text cannot hold NUL here. Bodies are JSON, which escapes it, so only keys are changed."""
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def open_postgres(url: SecretStr) -> Engine:
    parse_address(_VARIABLE, url, dict.fromkeys(("postgresql", "postgres"), _FORM))
    try:
        given = conninfo_to_dict(url.get_secret_value())
    except psycopg.Error, UnicodeError:
        raise OperatorError(
            f"{_VARIABLE} is not valid: it has an option that PostgreSQL does not know, or a % or "
            f"space that is not percent-encoded (% is %25). Write it like {_FORM}?sslmode=require"
        ) from None
    options: dict[str, Any] = {
        "connect_timeout": _CONNECT_SECONDS,
        "application_name": APPLICATION,
        "client_encoding": "utf8",
        **given,
    }
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: _Link.connect(**options),
        isolation_level="AUTOCOMMIT",
        pool_size=1,
        max_overflow=0,
        use_native_hstore=False,
    )
    try:
        with alone(engine) as connection:
            sql = PostgresTransaction(connection)
            if not (sql("SELECT to_regclass('alembic_version')").scalar() and is_current(sql)):
                upgrade(connection)
            sql(
                "DELETE FROM commits WHERE written_at < :old",
                old=time.time() - _FORGET_WRITERS_SECONDS,
            )
    except BaseException as error:
        engine.dispose()
        if isinstance(error, DBAPIError):
            message = f"Cannot open the database: {cause_of(error)}. Check {_VARIABLE}."
            raise StoreUnavailable(message) from None
        raise
    return engine


@contextmanager
def alone(engine: Engine) -> Iterator[Connection]:
    """A transaction that may take long, with every other node kept waiting."""
    with engine.begin() as connection:
        link = connection.connection.driver_connection
        assert link
        link.patience = None
        try:
            connection.exec_driver_sql(_begin(hold_seconds=15, statement_seconds=0))
            yield connection
        finally:
            link.patience = _ANSWER_SECONDS


class SharedDatabase(Database):
    shared = True

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine
        self._name = secrets.token_hex(8)
        self._number = 0
        self._doubts: list[CommitInDoubt] = []
        self._away = (0.0, "")

    def _transact(self, works: list[Work[Any]]) -> list[Outcome]:
        until, cause = self._away
        if time.monotonic() >= until:
            try:
                return self._see_through(works)
            except _Away as error:
                cause = str(error)
                self._away = (time.monotonic() + _AWAY_SECONDS, cause)
                if error.doubts:
                    return [(None, doubt) for doubt in error.doubts]
        return [(None, StoreUnavailable(cause)) for _ in works]

    def _disconnect(self) -> None:
        self._engine.dispose()

    def _see_through(self, works: list[Work[Any]]) -> list[Outcome]:
        """A connection that has merely been dropped, as by a restart, costs the callers nothing."""
        started = time.monotonic()
        try:
            return self._attempt(works)
        except _Away as error:
            if time.monotonic() - started >= _CONNECT_SECONDS:
                raise
            doubts = error.doubts
        try:
            if doubts:
                self._attempt([])
        except _Away as error:
            raise _Away(str(error), doubts) from None
        if doubts and doubts[0].committed:
            return [(doubt.result, None) for doubt in doubts]
        return self._attempt(works)

    def _attempt(self, works: list[Work[Any]]) -> list[Outcome]:
        began, results = False, None
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql(_BEGIN)
                sql = PostgresTransaction(connection)
                self._settle_doubts(sql)
                began = True
                results = [work(sql) for work in works]
                connection.exec_driver_sql(self._numbered_commit())
        except DBAPIError as error:
            if began and not error.connection_invalidated:
                raise StoreUnavailable(cause_of(error)) from None
            cause = f"the database is unavailable: {cause_of(error)}"
            doubts = [CommitInDoubt(cause) for _ in results or ()]
            for doubt, result in zip(doubts, results or (), strict=True):
                doubt.result = result
            self._doubts += doubts
            raise _Away(cause, doubts) from None
        return [(result, None) for result in results]

    def _numbered_commit(self) -> str:
        """A batch that wrote leaves its number, by which a lost response can be made up for."""
        self._number += 1
        return f"""INSERT INTO commits (writer, number, written_at)
                SELECT '{self._name}', {self._number}, {time.time()}
                WHERE pg_current_xact_id_if_assigned() IS NOT NULL
            ON CONFLICT (writer) DO UPDATE
                SET number = excluded.number, written_at = excluded.written_at;
            COMMIT"""

    def _settle_doubts(self, sql: Transaction) -> None:
        """We hold the lock, so the doubtful transaction is over, one way or the other."""
        if self._doubts:
            last = sql("SELECT number FROM commits WHERE writer = :name", name=self._name).scalar()
            for doubt in self._doubts:
                doubt.committed = last == self._number
            self._doubts = []


class _Away(Exception):
    """The server, and not any caller's work, is to blame."""

    def __init__(self, cause: str, doubts: list[CommitInDoubt]) -> None:
        super().__init__(cause)
        self.doubts = doubts
