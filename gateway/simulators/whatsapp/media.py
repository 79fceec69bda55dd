"""The number's media: what people sent, and what the bot uploaded."""

import hashlib
import time
from collections.abc import Iterator

from aiohttp import web

from gateway.simulators.meta.graph import Json, Request, require
from gateway.simulators.room import Upload

_OFFICE = "application/vnd.openxmlformats-officedocument"
_DOCUMENTS = (
    *("text/plain", "application/pdf", "application/msword"),
    *("application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
    f"{_OFFICE}.wordprocessingml.document",
    f"{_OFFICE}.spreadsheetml.sheet",
    f"{_OFFICE}.presentationml.presentation",
)
_KINDS = {
    "image": (("image/jpeg", "image/png"), 5),
    "audio": (("audio/aac", "audio/amr", "audio/mpeg", "audio/mp4", "audio/ogg"), 16),
    "video": (("video/mp4", "video/3gpp"), 16),
    "document": (_DOCUMENTS, 100),
}


def kind_of(file: Upload) -> str:
    """What is neither a picture, a sound nor a film, a person sends as a document."""
    mime_type = file.mime_type.partition(";")[0]
    return next((kind for kind, (types, _) in _KINDS.items() if mime_type in types), "document")


class Media:
    def __init__(self, serial: Iterator[int]) -> None:
        self.files: dict[str, Upload] = {}
        self.address_seconds = [300.0]
        """How long each address in turn will last. The last figure holds from then on."""
        self._serial = serial

    def add(self, file: Upload) -> str:
        media_id = str(900_000 + next(self._serial))
        self.files[media_id] = file
        return media_id

    def describe(self, media_id: str, origin: str) -> Json:
        file, lives = self.files[media_id], self.address_seconds
        expiry = time.time() + (lives.pop(0) if len(lives) > 1 else lives[0])
        return {
            "id": media_id,
            "url": f"{origin}/files/{media_id}/media?ext={expiry}",
            "mime_type": file.mime_type,
            "sha256": hashlib.sha256(file.data).hexdigest(),
            "file_size": str(len(file.data)),
        }

    def serve(self, request: web.Request) -> web.Response:
        file = self.files.get(request.match_info["id"])
        if not file or time.time() >= float(request.query.get("ext", 0)):
            return web.Response(status=404)
        return web.Response(body=file.data, headers={"Content-Type": file.mime_type})

    async def upload(self, request: Request) -> Json:
        file = request.files["file"]
        require(request.arguments["messaging_product"] == "whatsapp", "Invalid messaging_product")
        types, megabytes = _KINDS[kind_of(file)]
        require(request.arguments["type"] == file.mime_type, "Param type is not the file's")
        require(file.mime_type in types, "Param file must be a file of a supported type")
        require(len(file.data) <= megabytes * 10**6, "Media file size too big", 131053)
        return {"id": self.add(file)}

    def attached(self, kind: str, media: Json) -> Upload:
        file = self.files[media["id"]]
        require(kind_of(file) == kind, "Media upload error", 131053)
        return Upload(media.get("filename", file.name), file.mime_type, file.data)
