"""Agent sessions: a row for each, a row for each turn, and their media in the file store."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from gateway.store.checkpoint import write_with_answer
from gateway.store.database import Database, Transaction
from runtime.files import File, FileStore, from_base64, to_base64
from runtime.limits import Limits
from runtime.messages import Json, file_name, inline_media
from runtime.session import Session, Turn

_SAVED = ("thread_id", "thread_is_new", "turn_count", "state", "pause", "data")


class SqlSessions:
    def __init__(self, database: Database, files: FileStore) -> None:
        self._database = database
        self._files = files

    async def load(self, session_id: str, limits: Limits) -> Session:
        session, stored = await self._database.run(lambda sql: _read(sql, session_id, limits))
        for row, body in stored:
            for part, file_id in zip(_media(body["messages"]), body["files"], strict=True):
                if file_id:
                    await self._restore(part, file_id)
            session.turns.append(Turn(row.number, row.user_id, body["messages"], changed=False))
        return session

    async def save(self, session: Session) -> None:
        body = json.dumps({name: getattr(session, name) for name in _SAVED})
        turns = [await self._row(session.id, turn) for turn in session.turns if turn.changed]
        now = time.time()

        def write(sql: Transaction) -> None:
            sql(
                "INSERT INTO sessions (id, updated_at, body) VALUES (:id, :now, :body)"
                " ON CONFLICT (id) DO UPDATE SET updated_at = :now, body = excluded.body",
                id=session.id,
                now=now,
                body=body,
            )
            for turn in turns:
                sql(
                    "INSERT INTO turns (session_id, number, user_id, updated_at, size, body)"
                    " VALUES (:id, :number, :user_id, :now, :size, :body)"
                    " ON CONFLICT (session_id, number) DO UPDATE"
                    " SET updated_at = :now, size = excluded.size, body = excluded.body",
                    id=session.id,
                    now=now,
                    **turn,
                )

        await write_with_answer(self._database, write)

    async def _row(self, session_id: str, turn: Turn) -> Json:
        messages = deepcopy(turn.messages) if _media(turn.messages) else turn.messages
        files = [await self._set_aside(session_id, part) for part in _media(messages)]
        body = json.dumps({"messages": messages, "files": files})
        return {"number": turn.number, "user_id": turn.user_id, "size": turn.size, "body": body}

    async def _set_aside(self, session_id: str, part: Json) -> str | None:
        source = part["source"]
        # What is not plain base64 stays in the row, to go back to the agent as it came.
        with suppress(ValueError):
            data = await asyncio.to_thread(from_base64, source["value"])
            source["value"] = ""
            return await self._files.put(
                session_id, File(file_name(part), source["mimeType"], data)
            )
        return None

    async def _restore(self, part: Json, file_id: str) -> None:
        if file := await self._files.get(file_id):
            part["source"]["value"] = await asyncio.to_thread(to_base64, file.data)
        else:
            note = f"[The attachment {file_name(part)} is no longer kept.]"
            part.clear()
            part.update(type="text", text=note)


def _media(messages: Sequence[Json]) -> list[Json]:
    return [part for message in messages for part in inline_media(message)]


def _read(
    sql: Transaction, session_id: str, limits: Limits
) -> tuple[Session, list[tuple[Any, Json]]]:
    body = sql("SELECT body FROM sessions WHERE id = :id", id=session_id).scalar()
    if body is None:
        return Session(session_id), []
    session = Session(session_id, **json.loads(body))
    sizes = sql(
        "SELECT size FROM turns WHERE session_id = :id ORDER BY number DESC LIMIT :count",
        id=session_id,
        count=limits.history_turns,
    )
    rows = sql(
        "SELECT number, user_id, body FROM turns WHERE session_id = :id"
        " ORDER BY number DESC LIMIT :count",
        id=session_id,
        count=session.window(sizes.scalars(), limits),
    )
    return session, [(row, json.loads(row.body)) for row in reversed(rows)]
