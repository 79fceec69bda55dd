"""Files: the bytes in a private folder, and a row that says whose they are."""

import asyncio
import hashlib
import os
import tempfile
import time
from pathlib import Path

from gateway.store.database import Database, StoreUnavailable
from runtime.files import File
from runtime.messages import valid_unicode


class SqlFiles:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    async def put(self, owner: str, file: File) -> str:
        try:
            file_id = await asyncio.to_thread(self._write, owner, file)
        except OSError as error:
            raise StoreUnavailable(f"cannot write to {self._folder}: {error.strerror}") from None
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
        return file_id

    async def get(self, file_id: str) -> File | None:
        row = await self._database.run(
            lambda sql: sql("SELECT name, mime_type FROM files WHERE id = :id", id=file_id).first()
        )
        if not row:
            return None
        try:
            data = await asyncio.to_thread((self._folder / file_id).read_bytes)
        except FileNotFoundError:
            return None
        return File(row.name, row.mime_type, data, file_id)

    async def erase(self, owner: str) -> None:
        """The bytes go first, so that a crash leaves none without a row to find them by."""
        rows = await self._database.run(
            lambda sql: sql("SELECT id FROM files WHERE owner = :owner", owner=owner).all()
        )
        for row in rows:
            await asyncio.to_thread((self._folder / row.id).unlink, missing_ok=True)
        await self._database.run(
            lambda sql: [
                sql("DELETE FROM files WHERE id = :id", id=row.id).rowcount for row in rows
            ]
        )

    def _write(self, owner: str, file: File) -> str:
        # Owners share nothing, so erasing one never touches another's files.
        digest = hashlib.sha256(ascii((owner, file.name, file.mime_type)).encode())
        digest.update(file.data)
        path = self._folder / digest.hexdigest()
        if not path.exists():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=self._folder)
            try:
                with open(descriptor, "wb") as stream:
                    stream.write(file.data)
                    stream.flush()
                    os.fsync(descriptor)
                os.replace(draft, path)
            finally:
                Path(draft).unlink(missing_ok=True)
        return path.name
