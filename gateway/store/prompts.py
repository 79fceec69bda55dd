"""The questions of paused runs. Settled ones stay, as the record of who decided what."""

from collections.abc import Sequence

from gateway.store.checkpoint import write_now, write_with_answer
from gateway.store.database import Database, Transaction
from runtime.approvals import Asked, Revision


class SqlPrompts:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, pause: Sequence[Asked]) -> None:
        def insert(sql: Transaction) -> None:
            for ordinal, asked in enumerate(pause):
                sql(
                    "INSERT INTO prompts"
                    " (id, session_id, ordinal, requester, created_at, status, consumed, body)"
                    " VALUES (:id, :session_id, :ordinal, :requester, :now, :status, 0, :body)",
                    id=asked.id,
                    session_id=asked.session_id,
                    ordinal=ordinal,
                    requester=asked.requester,
                    now=asked.created_at,
                    status=asked.status,
                    body=asked.model_dump_json(),
                )

        await write_with_answer(self._database, insert)

    async def get(self, asked_id: str) -> Asked | None:
        body = await self._database.run(
            lambda sql: sql("SELECT body FROM prompts WHERE id = :id", id=asked_id).scalar()
        )
        return Asked.model_validate_json(body) if body else None

    async def open(self, session_id: str) -> list[Asked]:
        return await self._database.run(lambda sql: _open(sql, session_id))

    async def revise(self, session_id: str, revision: Revision) -> list[Asked]:
        def update(sql: Transaction) -> list[Asked]:
            revised = revision(_open(sql, session_id))
            for asked in revised:
                sql(
                    "UPDATE prompts SET status = :status, consumed = :consumed, body = :body"
                    " WHERE id = :id",
                    id=asked.id,
                    status=asked.status,
                    consumed=int(asked.consumed),
                    body=asked.model_dump_json(),
                )
            return revised

        return await write_now(self._database, update)


def _open(sql: Transaction, session_id: str) -> list[Asked]:
    bodies = sql(
        "SELECT body FROM prompts WHERE session_id = :id AND consumed = 0 ORDER BY ordinal",
        id=session_id,
    )
    return [Asked.model_validate_json(body) for body in bodies.scalars()]
