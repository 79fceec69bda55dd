"""Send files: small images inline, and the rest to a person's OneDrive once they consent."""

import base64
import io
import struct
from contextlib import suppress

import aiohttp
from botbuilder.schema.teams import FileConsentCard, FileInfoCard
from pydantic import ValidationError
from yarl import URL

from adapters.contract.adapter import Host
from adapters.contract.chat import Uploads
from adapters.contract.errors import FileRefused, PlatformError, TooLong
from adapters.downloads import Hosts
from adapters.network import connection_failure, is_transient, status_failure
from adapters.payload import Json, text_at, value_at
from adapters.teams import text
from adapters.teams.activity import Part
from adapters.teams.connector import Connector
from adapters.teams.downloads import is_among
from runtime.files import File

_INLINE_TYPES = ("image/png", "image/jpeg", "image/gif")
_INLINE_BYTES = 1_000_000
_INLINE_PIXELS = 1024
_OFFER_SECONDS = 7 * 24 * 3600


class UploadInfo(Part):
    upload_url: str
    content_url: str = ""
    name: str = ""
    unique_id: str = ""
    file_type: str = ""


class TeamsUploads(Uploads):
    def __init__(self, connector: Connector, host: Host) -> None:
        self._connector = connector
        self._host = host

    async def upload(self, file: File, tag: str) -> None:
        if not file.data:
            raise FileRefused("it is empty")
        if _fits_inline(file):
            attachment = _inline_image(file)
        elif self._connector.address.scope == "personal":
            await self._host.remember(self._offer_key(tag), {"file": file.id}, _OFFER_SECONDS)
            attachment = _consent_card(file, tag)
        else:
            raise FileRefused("outside a personal chat, Teams lets a bot send only small images")
        try:
            await self._connector.post({"attachments": [attachment]})
        except TooLong:
            raise FileRefused("it is too large for Teams") from None

    async def settle_offer(self, answer: object, card_id: str, hosts: Hosts) -> None:
        """Act on a person's answer to a consent card. Safe to repeat after a failure."""
        # The answer comes from the client, so it only names an offer made in this very chat.
        key = self._offer_key(text_at(answer, "context", "offer"))
        if text_at(answer, "action") == "accept":
            try:
                await self._hand_over(key, value_at(answer, "uploadInfo"), hosts)
            except FileRefused as refusal:
                await self._connector.post(text.plain(f"The file could not be sent: {refusal}."))
                return
        elif not await self._host.recall(key):
            return
        with suppress(PlatformError):
            await self._connector.delete(card_id)

    def _offer_key(self, tag: str) -> str:
        return f"offer/{self._connector.address.conversation_id}/{tag}"

    async def _hand_over(self, key: str, upload_info: object, hosts: Hosts) -> None:
        offer = await self._host.recall(key) or {}
        if offer.get("done"):
            return
        # An upload address works once, so a repeat must not use it again.
        if not offer.get("card"):
            file = await self._host.file(offer["file"]) if offer else None
            if not file:
                raise FileRefused("it is no longer available")
            offer = {"card": await self._store_in_drive(file, upload_info, hosts)}
            await self._host.remember(key, offer, _OFFER_SECONDS)
        await self._connector.post({"attachments": [offer["card"]]})
        await self._host.remember(key, {"done": True}, _OFFER_SECONDS)

    async def _store_in_drive(self, file: File, upload_info: object, hosts: Hosts) -> Json:
        """Returns the card that shows the stored file."""
        try:
            info = UploadInfo.model_validate(upload_info)
        except ValidationError:
            raise FileRefused("Teams gave no place for it") from None
        if not is_among(info.upload_url, hosts):
            raise FileRefused("its destination is outside Teams")
        size = len(file.data)
        try:
            # Not through httpx, which logs each address; this one holds a credential.
            async with self._host.pool.session.put(
                URL(info.upload_url, encoded=True),
                data=io.BytesIO(file.data),
                headers={"Content-Range": f"bytes 0-{size - 1}/{size}"},
                allow_redirects=False,
            ) as response:
                status, headers = response.status, response.headers
        except (aiohttp.ClientError, TimeoutError) as error:
            raise connection_failure(error) from None
        if is_transient(status) and status != 507:
            raise status_failure(status, headers)
        if status not in (200, 201):
            raise FileRefused(f"OneDrive refused it (HTTP {status})")
        return {
            "contentType": "application/vnd.microsoft.teams.card.file.info",
            "name": info.name or file.name,
            "contentUrl": info.content_url,
            "content": FileInfoCard(unique_id=info.unique_id, file_type=info.file_type).serialize(),
        }


def _consent_card(file: File, tag: str) -> Json:
    offer = {"offer": tag}
    card = FileConsentCard(
        description="A file from the agent",
        size_in_bytes=len(file.data),
        accept_context=offer,
        decline_context=offer,
    )
    return {
        "contentType": "application/vnd.microsoft.teams.card.file.consent",
        "name": file.name,
        "content": card.serialize(),
    }


def _inline_image(file: File) -> Json:
    url = f"data:{file.mime_type};base64,{base64.b64encode(file.data).decode()}"
    return {"contentType": file.mime_type, "name": file.name, "contentUrl": url}


def _fits_inline(file: File) -> bool:
    if file.mime_type not in _INLINE_TYPES or len(file.data) > _INLINE_BYTES:
        return False
    try:
        return max(_dimensions(file.data)) <= _INLINE_PIXELS
    except struct.error:
        return False


def _dimensions(image: bytes) -> tuple[int, ...]:
    if image.startswith(b"\x89PNG"):
        return struct.unpack_from(">II", image, 16)
    if image.startswith(b"GIF8"):
        return struct.unpack_from("<HH", image, 6)
    offset = 2
    while True:  # A JPEG is a chain of segments, and the frame header among them has the size.
        marker, length = struct.unpack_from(">HH", image, offset)
        if marker in (0xFFC0, 0xFFC1, 0xFFC2):
            return struct.unpack_from(">HH", image, offset + 5)
        if marker < 0xFF00:
            raise struct.error("not an image")
        offset += 2 + length
