"""Check an activity from the bot, and draw it as a client would."""

import base64
import re
import struct
from typing import Any

import pyromark

from gateway.simulators import cards
from gateway.simulators.display import markdown_html, plain_html
from gateway.simulators.room import Room, Shown, ShownButton, Upload
from gateway.simulators.teams.errors import bad_request

Json = dict[str, Any]

CONSENT = "application/vnd.microsoft.teams.card.file.consent"
FILE_INFO = "application/vnd.microsoft.teams.card.file.info"
_REMOTE_IMAGE = re.compile(r"""<img\b[^>]*\bsrc=["']?(https?://[^"'\s>]+)""", re.IGNORECASE)


def size_of(activity: Json) -> int:
    """In bytes of UTF-16, without inline images."""
    contents = [str(each.get("content", "")) for each in activity.get("attachments", ())]
    return len("".join([activity.get("text", ""), *contents]).encode("utf-16-le"))


def draw(room: Room, message: Shown, activity: Json, drive: dict[str, Upload]) -> None:
    attachments = activity.get("attachments", [])
    if not attachments:
        draw_text(room, message, activity)
        return
    if len(attachments) > 1 or activity.get("text"):
        raise bad_request("Activity resulted into multiple skype activities")
    attachment = attachments[0]
    kind = attachment.get("contentType", "")
    if kind in (CONSENT, FILE_INFO) and room.group:
        raise bad_request("Files can be sent only in a personal chat")
    if kind == CONSENT:
        _draw_consent(message, attachment)
    elif kind == FILE_INFO:
        file = drive.get(attachment.get("content", {}).get("uniqueId"))
        if not file or not attachment.get("contentUrl"):
            raise bad_request("The file has not been uploaded")
        message.files = [file]
    elif kind.startswith("image/"):
        _draw_image(room, message, attachment)
    else:
        try:
            cards.draw_card(message, attachment, max_version="1.5")
        except cards.InvalidCard as error:
            raise bad_request(str(error)) from None


def draw_text(room: Room, message: Shown, activity: Json) -> None:
    text, text_format = activity.get("text", ""), activity.get("textFormat", "markdown")
    if not text.strip():
        raise bad_request("Activity should include text or attachments")
    if text_format not in ("markdown", "plain"):
        raise bad_request("Unknown textFormat")
    message.display = markdown_html if text_format == "markdown" else plain_html
    message.buttons, message.inputs = [], []
    message.write(text)
    for entity in activity.get("entities", ()):
        if entity.get("type") == "mention" and entity["text"] in text:
            room.pings.append(entity["mentioned"]["id"])
    if text_format == "markdown" and ("![" in text or "<" in text):
        room.pings.extend(_REMOTE_IMAGE.findall(pyromark.html(text)))


def _draw_consent(message: Shown, attachment: Json) -> None:
    name, size = attachment.get("name"), attachment.get("content", {}).get("sizeInBytes")
    if not name or not size:
        raise bad_request("A file consent card needs a name and sizeInBytes")
    message.write(f"The bot wants to upload {name} ({size} bytes) to your OneDrive.")
    message.buttons = [
        ShownButton("Allow", attachment, "primary"),
        ShownButton("Decline", attachment),
    ]


def _draw_image(room: Room, message: Shown, attachment: Json) -> None:
    kind, url = attachment["contentType"], attachment.get("contentUrl", "")
    if not url.startswith("data:"):
        room.pings.append(url)
        return
    data = base64.b64decode(url.partition(";base64,")[2])
    if kind not in ("image/png", "image/jpeg", "image/gif") or not 0 < len(data) <= 2**20:
        raise bad_request("A picture must be a PNG, JPEG or GIF of at most 1 MB")
    if data[12:16] == b"IHDR" and max(struct.unpack_from(">II", data, 16)) > 1024:
        raise bad_request("A picture must be at most 1024 by 1024 pixels")
    message.files = [Upload(attachment.get("name", ""), kind, data)]
