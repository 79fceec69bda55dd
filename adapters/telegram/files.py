"""Files from people, and files from the agent."""

from urllib.parse import quote

from telegram import InputFile
from telegram.constants import FileSizeLimit

from adapters.contract.chat import Uploads
from adapters.contract.errors import FileRefused, PlatformError, Wait
from adapters.contract.inbound import Attachment
from adapters.downloads import Hosts, fetch, named_file
from adapters.pool import Pool
from adapters.telegram.api import BotApi, Refusal
from adapters.telegram.destination import Destination
from runtime.files import File


async def download(api: BotApi, pool: Pool, attachment: Attachment, max_bytes: int) -> File:
    found = await api.get("getFile", parameters=attachment.source, scope="files", meaning=_missing)
    path = found.get("file_path")
    # A Bot API server in local mode answers with a path on its own disk.
    if not isinstance(path, str) or path.startswith("/"):
        raise FileRefused("Telegram does not offer it for download")
    url = api.file_url(quote(path))
    return await fetch(pool, url, attachment, max_bytes, Hosts(origins=[url]))


def _missing(refusal: Refusal) -> PlatformError | None:
    if refusal.says("too big"):
        return FileRefused("it is over the 20 MiB that Telegram lets a bot download")
    if refusal.status in (400, 403, 404):
        return FileRefused("it is no longer available")
    return None


class TelegramUploads(Uploads):
    def __init__(self, to: Destination) -> None:
        self._to = to
        self._not_photos: set[str] = set()

    async def upload(self, file: File, tag: str) -> None:
        if not file.data:
            raise FileRefused("it is empty")
        if len(file.data) > FileSizeLimit.FILESIZE_UPLOAD:
            raise FileRefused("it is over the 50 MB that Telegram lets a bot send")
        photo = (
            file.mime_type in ("image/jpeg", "image/png")
            and len(file.data) <= FileSizeLimit.PHOTOSIZE_UPLOAD
            and tag not in self._not_photos
        )

        def meaning(refusal: Refusal) -> PlatformError | None:
            if refusal.status not in (400, 413):
                return None
            if not photo:
                return FileRefused("Telegram does not accept it in this chat")
            # Very tall, wide or odd pictures are refused as photos.
            self._not_photos.add(tag)
            return Wait("the picture has to go as a document", 0, self._to.scope)

        upload = InputFile(file.data, named_file(file.name, file.mime_type, file.data).name)
        upload.mimetype = file.mime_type if file.mime_type.isprintable() else upload.mimetype
        method, field = ("sendPhoto", "photo") if photo else ("sendDocument", "document")
        await self._to.post(method, {field: upload}, meaning)
