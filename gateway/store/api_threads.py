"""The record of API conversations whose caller named a user."""

import time
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from gateway.store.database import Transaction

_NAME_CHARACTERS = 60


class StoredFile(BaseModel):
    attachment_id: str
    name: str
    mime_type: str
    size: int


class ThreadMessage(BaseModel):
    message_id: str
    request_id: str
    role: Literal["user", "assistant"]
    user_id: str
    agent: str
    content: str
    attachments: list[StoredFile]
    timestamp: datetime = Field(default_factory=lambda: datetime.fromtimestamp(time.time(), UTC))


class Thread(BaseModel):
    session_id: str
    user_id: str
    group_id: str | None
    name: str
    name_locked: bool
    """Whether the caller chose the name. If not, it is the start of the first message."""
    created_at: datetime
    updated_at: datetime


def begin(
    sql: Transaction, session_id: str, first: ThreadMessage, group_id: str | None, name: str | None
) -> None:
    """A thread belongs to its first user. A later `name` renames it."""
    opening = " ".join(first.content[: 4 * _NAME_CHARACTERS].replace("\0", "").split())
    sql(
        """INSERT INTO api_threads
               (session_id, user_id, group_id, name, name_locked, created_at, updated_at)
           VALUES (:session, :user, :group, :name, :locked, :now, :now)
           ON CONFLICT (session_id) DO UPDATE SET name = excluded.name, name_locked = 1
           WHERE excluded.name_locked = 1""",
        session=session_id,
        user=first.user_id,
        group=group_id,
        name=name or opening[:_NAME_CHARACTERS],
        locked=int(bool(name)),
        now=time.time(),
    )


def record(sql: Transaction, session_id: str, message: ThreadMessage) -> None:
    """A message that says nothing is left out, as is one whose thread has been erased."""
    if not message.content and not message.attachments:
        return
    touch = "UPDATE api_threads SET updated_at = :now WHERE session_id = :session"
    if sql(touch, session=session_id, now=time.time()).rowcount:
        sql(
            """INSERT INTO api_messages (session_id, number, user_id, body)
               SELECT :session, coalesce(max(number), 0) + 1, :user, :body
               FROM api_messages WHERE session_id = :session""",
            session=session_id,
            user=message.user_id,
            body=message.model_dump_json(),
        )


def get(sql: Transaction, session_id: str) -> Thread | None:
    row = sql("SELECT * FROM api_threads WHERE session_id = :session", session=session_id).first()
    return Thread.model_validate(row._asdict()) if row else None


def latest(
    sql: Transaction, user_id: str, group_id: str, before: tuple[float, str], count: int
) -> list[tuple[tuple[float, str], Thread]]:
    """Threads with their places in the order, the latest first. An empty filter lets all pass."""
    wanted = {"user_id = :user": user_id, "group_id = :group": group_id}
    filters = "".join(f" AND {test}" for test, value in wanted.items() if value)
    rows = sql(
        f"""SELECT * FROM api_threads WHERE (updated_at, session_id) < (:at, :session){filters}
            ORDER BY updated_at DESC, session_id DESC LIMIT :n""",
        user=user_id,
        group=group_id,
        at=before[0],
        session=before[1],
        n=count,
    )
    return [((row.updated_at, row.session_id), Thread(**row._asdict())) for row in rows]


def messages(
    sql: Transaction, session_id: str, after: int, count: int
) -> list[tuple[int, ThreadMessage]]:
    rows = sql(
        """SELECT number, body FROM api_messages WHERE session_id = :session AND number > :after
           ORDER BY number LIMIT :n""",
        session=session_id,
        after=after,
        n=count,
    )
    return [(row.number, ThreadMessage.model_validate_json(row.body)) for row in rows]


def has_attachment(sql: Transaction, session_id: str, file_id: str) -> bool:
    bodies = sql(
        "SELECT body FROM api_messages WHERE session_id = :session AND body LIKE :pattern",
        session=session_id,
        pattern=f"%{file_id}%",
    )
    found = map(ThreadMessage.model_validate_json, bodies.scalars())
    return any(file.attachment_id == file_id for each in found for file in each.attachments)
