"""Files: a row that says whose they are, and their bytes in a private folder or in the store."""

import asyncio
import hashlib
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from gateway.atomic import replace_file
from gateway.store.database import Database, StoreUnavailable, Transaction
from runtime.files import File
from runtime.messages import valid_unicode

# One transaction's worth, so that a large file keeps no other writer waiting for long.
PART_BYTES = 2**20


class SqlFiles:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._bytes = _InStore(database) if database.shared else _InFolder(folder)

    async def put(self, owner: str, file: File) -> str:
        """The row goes first, so that a crash leaves no bytes without a row to find them by."""
        file_id = await asyncio.to_thread(_id_of, owner, file)
        await self._database.run(
            lambda sql: (
                sql(
                    "INSERT INTO files (id, owner, name, mime_type, size, created_at)"
                    " VALUES (:id, :owner, :name, :mime_type, :size, :now) ON CONFLICT DO NOTHING",
                    id=file_id,
                    owner=owner,
                    name=valid_unicode(file.name).replace("\0", ""),
                    mime_type=file.mime_type,
                    size=len(file.data),
                    now=time.time(),
                ).rowcount
            )
        )
        await self._bytes.write(file_id, file.data)
        return file_id

    async def get(self, file_id: str) -> File | None:
        row = await self._database.run(
            lambda sql: sql(
                "SELECT name, mime_type, size FROM files WHERE id = :id", id=file_id
            ).first()
        )
        if not row or (data := await self._bytes.read(file_id, row.size)) is None:
            return None
        return File(row.name, row.mime_type, data, file_id)

    async def erase(self, owner: str) -> None:
        rows = await self._database.run(
            lambda sql: sql("SELECT id FROM files WHERE owner = :owner", owner=owner)
        )
        await self.delete([row.id for row in rows])

    async def delete(self, file_ids: Sequence[str]) -> None:
        for file_id in file_ids:
            await self._bytes.remove(file_id)
        await self._database.run(
            lambda sql: [
                sql("DELETE FROM files WHERE id = :id", id=each).rowcount for each in file_ids
            ]
        )


class _InFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def write(self, file_id: str, data: bytes) -> None:
        try:
            await asyncio.to_thread(_write_whole, self._folder / file_id, data)
        except OSError as error:
            raise StoreUnavailable(f"cannot write to {self._folder}: {error.strerror}") from None

    async def read(self, file_id: str, size: int) -> bytes | None:
        try:
            return await asyncio.to_thread((self._folder / file_id).read_bytes)
        except FileNotFoundError:
            return None

    async def remove(self, file_id: str) -> None:
        await asyncio.to_thread((self._folder / file_id).unlink, missing_ok=True)


class _InStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write(self, file_id: str, data: bytes) -> None:
        # Parts are written in order, so a count says which are there.
        stored = await self._database.run(
            lambda sql: sql("SELECT count(*) FROM file_parts WHERE file = :id", id=file_id).scalar()
        )
        for number, part in parts_of(data, stored or 0):
            await self._database.run(partial(write_part, file_id, number, part))

    async def read(self, file_id: str, size: int) -> bytes | None:
        parts = []
        for number in range(-(-size // PART_BYTES)):
            if (part := await self._database.run(partial(_read_part, file_id, number))) is None:
                return None
            parts.append(part)
        return b"".join(parts)

    async def remove(self, file_id: str) -> None:
        await self._database.run(
            lambda sql: sql("DELETE FROM file_parts WHERE file = :id", id=file_id).rowcount
        )


def parts_of(data: bytes, first: int = 0) -> Iterator[tuple[int, bytes]]:
    for start in range(first * PART_BYTES, len(data), PART_BYTES):
        yield start // PART_BYTES, data[start : start + PART_BYTES]


def write_part(file_id: str, number: int, data: bytes, sql: Transaction) -> None:
    sql(
        """INSERT INTO file_parts (file, number, data) VALUES (:id, :number, :data)
           ON CONFLICT DO NOTHING""",
        id=file_id,
        number=number,
        data=data,
    )


def _read_part(file_id: str, number: int, sql: Transaction) -> bytes | None:
    return sql(
        "SELECT data FROM file_parts WHERE file = :id AND number = :number",
        id=file_id,
        number=number,
    ).scalar()


def _id_of(owner: str, file: File) -> str:
    # Owners share nothing, so erasing one never touches another's files.
    digest = hashlib.sha256(ascii((owner, file.name, file.mime_type)).encode())
    digest.update(file.data)
    return digest.hexdigest()


def _write_whole(path: Path, data: bytes) -> None:
    if path.exists():
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(path, data)
