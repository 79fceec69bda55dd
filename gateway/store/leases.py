"""Who holds each lane. Every new holder gets a higher fencing number, checked on each write."""

import time

from gateway.store.database import Transaction


class LeaseLost(Exception):
    """Another node may hold the lane now, so this one must write nothing more."""


def take(sql: Transaction, lane: str, node: str, seconds: float) -> int | None:
    """The new fencing number, or None while another node holds the lane."""
    now = time.time()
    return sql(
        """INSERT INTO leases (lane, fence, node, expires_at) VALUES (:lane, 1, :node, :until)
           ON CONFLICT (lane) DO UPDATE
               SET fence = leases.fence + 1, node = :node, expires_at = :until
               WHERE leases.expires_at <= :now OR leases.node = :node
           RETURNING fence""",
        lane=lane,
        node=node,
        now=now,
        until=now + seconds,
    ).scalar()


def check(sql: Transaction, lane: str, fence: int) -> None:
    if sql("SELECT fence FROM leases WHERE lane = :lane", lane=lane).scalar() != fence:
        raise LeaseLost(lane)


def release(sql: Transaction, lane: str) -> None:
    sql("UPDATE leases SET node = NULL, expires_at = 0 WHERE lane = :lane", lane=lane)


def release_all(sql: Transaction) -> None:
    sql("UPDATE leases SET node = NULL, expires_at = 0 WHERE node IS NOT NULL")
