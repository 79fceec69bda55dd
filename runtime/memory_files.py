"""A `FileStore` for sessions that end with the process."""

from dataclasses import replace

from runtime.files import File


class MemoryFiles:
    def __init__(self) -> None:
        self._ids: dict[tuple[str, File], str] = {}
        self._files: dict[str, File] = {}

    async def put(self, owner: str, file: File) -> str:
        file_id = self._ids.setdefault((owner, file), str(len(self._ids)))
        self._files[file_id] = replace(file, id=file_id)
        return file_id

    async def get(self, file_id: str) -> File | None:
        return self._files.get(file_id)
