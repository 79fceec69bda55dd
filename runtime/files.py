"""A file on its way to or from an agent, and the place that keeps it."""

from dataclasses import dataclass, field
from typing import Protocol

# The name of the AG-UI `CUSTOM` event by which an agent hands a file to the user.
# Its value is {"name": ..., "mimeType": ..., "data": <base64>}.
FILE_EVENT = "threadline.file"


@dataclass(frozen=True, slots=True)
class File:
    name: str
    mime_type: str
    data: bytes = field(repr=False)
    id: str = ""
    """Set once a `FileStore` holds it."""


class FileStore(Protocol):
    async def put(self, owner: str, file: File) -> str:
        """Keep `file` until `owner` is erased and return its id. Equal files share an id."""

    async def get(self, file_id: str) -> File | None: ...
