"""Spare the gateways in this process the work that no test in it can observe.

The `serve` processes that tests start, and kill, do all of it.
"""

import sqlite3
from contextlib import closing
from functools import cache

import httpx
import pytest

from gateway.store import sqlite


@pytest.fixture(scope="session", autouse=True)
def quick_stores():
    connect, upgrade = sqlite._connect, sqlite._upgrade

    def connect_without_fsync(path):
        connection = connect(path)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    def copy_or_upgrade(connection):
        is_new = not connection.execute("SELECT * FROM sqlite_master").fetchall()
        (migrated.backup if is_new else upgrade)(connection)

    migrated = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    with closing(migrated), pytest.MonkeyPatch.context() as patch:
        upgrade(migrated)
        patch.setattr(sqlite, "_connect", connect_without_fsync)
        patch.setattr(sqlite, "_upgrade", copy_or_upgrade)
        yield


@pytest.fixture(scope="session", autouse=True)
def certificates_read_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx, "create_ssl_context", cache(httpx.create_ssl_context))
        yield
