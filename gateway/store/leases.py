"""Who holds each lane. Every new holder gets a higher fencing number, checked on each write."""

import time

from gateway.store.database import Transaction


class LeaseLost(Exception):
    """Another node may hold the lane now, so this one must write nothing more."""


def take(
    sql: Transaction, lane: str, node: str, seconds: float, *, take_over: bool = True
) -> int | None:
    """The new fencing number, or None while another node holds the lane.

    Numbers start from the clock, so that none comes back after a free lane's row is pruned.
    """
    now = time.time()
    return sql(
        """INSERT INTO leases (lane, fence, node, expires_at)
           VALUES (:lane, :first, :node, :until)
           ON CONFLICT (lane) DO UPDATE
               SET fence = leases.fence + 1, node = :node, expires_at = :until
               WHERE leases.expires_at <= :expired OR leases.node = :node
           RETURNING fence""",
        lane=lane,
        node=node,
        first=int(now * 1000),
        expired=now if take_over else 0,
        until=now + seconds,
    ).scalar()


def renew(sql: Transaction, node: str, seconds: float) -> dict[str, int]:
    """The fencing numbers of the lanes that the node still holds."""
    rows = sql(
        "UPDATE leases SET expires_at = :until WHERE node = :node RETURNING lane, fence",
        node=node,
        until=time.time() + seconds,
    )
    return {row.lane: row.fence for row in rows}


def check(sql: Transaction, lane: str, fence: int | None) -> None:
    if sql("SELECT fence FROM leases WHERE lane = :lane", lane=lane).scalar() != fence:
        raise LeaseLost(lane)


def release(sql: Transaction, lane: str) -> None:
    sql("UPDATE leases SET node = NULL, expires_at = 0 WHERE lane = :lane", lane=lane)


def release_node(sql: Transaction, node: str) -> None:
    sql("UPDATE leases SET node = NULL, expires_at = 0 WHERE node = :node", node=node)


def release_all(sql: Transaction) -> None:
    sql("UPDATE leases SET node = NULL, expires_at = 0 WHERE node IS NOT NULL")
