"""The ledger through which rate budgets hold across restarts and nodes."""

import time
from typing import NamedTuple

from gateway.store.database import Transaction


class Draw(NamedTuple):
    granted: int
    elsewhere: int
    """Calls that other nodes, or earlier lives of this one, hold in the window."""
    eases_at: float
    """When the first of those leaves the window."""


class Pause(NamedTuple):
    account: str
    scope: str
    until: float


def draw(sql: Transaction, budget: str, node: str, wanted: int, room: int, seconds: float) -> Draw:
    """Claim up to `wanted` calls for `seconds`. `room` is the limit less this node's own calls."""
    now = time.time()
    elsewhere, eases_at = sql(
        """SELECT coalesce(sum(calls), 0), coalesce(min(expires_at), 0) FROM rate_blocks
           WHERE budget = :budget AND expires_at > :now AND node <> :node""",
        budget=budget,
        node=node,
        now=now,
    ).first()
    granted = max(0, min(wanted, room - elsewhere))
    if granted:
        sql(
            """INSERT INTO rate_blocks (budget, node, calls, expires_at)
               VALUES (:budget, :node, :calls, :expires_at)""",
            budget=budget,
            node=node,
            calls=granted,
            expires_at=now + seconds,
        )
    return Draw(granted, elsewhere, eases_at)


def pause(sql: Transaction, account: str, scope: str, until: float) -> None:
    sql(
        """INSERT INTO pauses (account, scope, expires_at) VALUES (:account, :scope, :until)
           ON CONFLICT (account, scope) DO UPDATE SET expires_at = :until
               WHERE pauses.expires_at < :until""",
        account=account,
        scope=scope,
        until=until,
    )


def pauses(sql: Transaction) -> list[Pause]:
    rows = sql(
        "SELECT account, scope, expires_at FROM pauses WHERE expires_at > :now", now=time.time()
    )
    return [Pause(*row) for row in rows]
