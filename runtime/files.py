"""A file on its way to or from an agent, its encoding, and the place that keeps it."""

import base64
import io
from dataclasses import dataclass, field, replace
from typing import Protocol

# The name of the AG-UI `CUSTOM` event by which an agent hands a file to the user.
# Its value is {"name": ..., "mimeType": ..., "data": <base64>}.
FILE_EVENT = "threadline.file"
_BASE64_SLICE = 3 * 4 * 2**16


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


class MemoryFiles:
    """For sessions that end with the process."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, File], str] = {}
        self._files: dict[str, File] = {}

    async def put(self, owner: str, file: File) -> str:
        file_id = self._ids.setdefault((owner, file), str(len(self._ids)))
        self._files[file_id] = replace(file, id=file_id)
        return file_id

    async def get(self, file_id: str) -> File | None:
        return self._files.get(file_id)


def to_base64(data: bytes) -> str:
    """In slices, so that a thread which runs it leaves the event loop its turns."""
    text = ""
    for at in range(0, len(data), _BASE64_SLICE):
        # The text grows in place, where a join would need it twice in memory.
        text += base64.b64encode(data[at : at + _BASE64_SLICE]).decode()
    return text


def from_base64(text: str) -> bytes:
    """Also takes wrapped lines, missing padding and a `data:` URL. Raises ValueError."""
    if text.startswith("data:"):
        text = text.partition(",")[2]
    text = text.replace("\n", "").replace("\r", "")
    text += "=" * (-len(text) % 4)
    data = io.BytesIO()
    for at in range(0, len(text), _BASE64_SLICE):
        data.write(base64.b64decode(text[at : at + _BASE64_SLICE], validate=True))
    return data.getvalue()
