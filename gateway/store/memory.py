"""Small JSON values by account and key: cursors, receipts, who was told what."""

import json
import time
from typing import Any

from gateway.store.database import Transaction


def recall(sql: Transaction, account: str, key: str) -> Any:
    value = sql(
        """SELECT value FROM memory
           WHERE account = :account AND key = :key AND (expires_at IS NULL OR expires_at > :now)""",
        account=account,
        key=key,
        now=time.time(),
    ).scalar()
    return None if value is None else json.loads(value)


def remember(
    sql: Transaction, account: str, key: str, value: Any, seconds: float | None = None
) -> None:
    sql(
        """INSERT INTO memory (account, key, value, expires_at)
           VALUES (:account, :key, :value, :expires_at)
           ON CONFLICT (account, key) DO UPDATE
               SET value = excluded.value, expires_at = excluded.expires_at""",
        account=account,
        key=key,
        value=json.dumps(value),
        expires_at=None if seconds is None else time.time() + seconds,
    )


def first_in(sql: Transaction, account: str, key: str, seconds: float) -> bool:
    """True at most once in any `seconds`."""
    if recall(sql, account, key):
        return False
    remember(sql, account, key, True, seconds)
    return True
