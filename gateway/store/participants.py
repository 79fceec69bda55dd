"""Whose words the agent was shown in each conversation, so that they can be erased later."""

from collections.abc import Iterable

from adapters.contract.inbound import Sender
from gateway.store.database import Transaction


def record(sql: Transaction, lane: str, senders: Iterable[Sender]) -> None:
    names = {
        (_normal(name), sender.id)
        for sender in senders
        for name in (sender.id, sender.email, *sender.aliases)
        if name
    }
    for known_as, person in names:
        sql(
            """INSERT INTO participants (lane, known_as, person) VALUES (:lane, :known_as, :person)
               ON CONFLICT DO NOTHING""",
            lane=lane,
            known_as=known_as,
            person=person,
        )


def find(sql: Transaction, name: str) -> list[tuple[str, str]]:
    """The lanes of whoever has this id, address or number, each with their id there."""
    rows = sql("SELECT lane, person FROM participants WHERE known_as = :name", name=_normal(name))
    return [(lane, person) for lane, person in rows]


def _normal(name: str) -> str:
    """Addresses are written in any case."""
    return name.lower() if "@" in name else name
