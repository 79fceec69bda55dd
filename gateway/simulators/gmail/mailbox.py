"""The mail in one mailbox, its history, and the API's view of them."""

import base64
import email
import itertools
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.header import decode_header, make_header
from email.message import Message
from typing import Any

from gateway.simulators.room import Room

# A body that is larger comes behind an attachment id, as a file does.
_MAX_INLINE = 200_000


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode()


def readable(header: object) -> str:
    return " ".join(str(make_header(decode_header(str(header or "")))).split())


def bare_subject(subject: str) -> str:
    return re.sub(r"(?i)^(re:\s*)+", "", subject)


@dataclass
class Mail:
    id: str
    thread: Thread = field(repr=False)
    history_id: int
    labels: Sequence[str]
    mime: Message = field(repr=False)
    size: int
    at: float = field(default_factory=lambda: time.time())

    @property
    def ids(self) -> dict[str, Any]:
        return {"id": self.id, "threadId": self.thread.id}


@dataclass
class Thread:
    id: str
    room: Room
    subject: str
    mails: list[Mail] = field(default_factory=list)


class Mailbox:
    def __init__(self) -> None:
        self.mails: dict[str, Mail] = {}
        self.threads: dict[str, Thread] = {}
        self.history: list[Mail] = []
        self.history_id = 1000
        self.oldest_cursor = 0
        self.attachments: dict[str, Message] = {}
        self.converts_to_utf8 = True
        """Unverified: bodies come as UTF-8, whatever their header says."""
        self.attachment_ids_change = True
        """Unverified: each read of a mail gives new ones."""
        self._serial = itertools.count(0x18F0000000000001)

    def new_id(self) -> str:
        return f"{next(self._serial):x}"

    def add(self, thread: Thread, raw: bytes, labels: Sequence[str]) -> Mail:
        self.history_id += 7
        mime = email.message_from_bytes(raw)
        mail = Mail(self.new_id(), thread, self.history_id, labels, mime, len(raw))
        self.mails[mail.id] = mail
        self.history.append(mail)
        thread.mails.append(mail)
        # Other changes follow a mail's arrival, so the mailbox is ahead of its last record.
        self.history_id += 2
        return mail

    def expire_cursors(self) -> None:
        self.history_id += 1
        self.oldest_cursor = self.history_id

    def resource(self, mail: Mail, form: str) -> dict[str, Any]:
        resource = {
            **mail.ids,
            "labelIds": mail.labels,
            "historyId": str(mail.history_id),
            "internalDate": str(int(mail.at * 1000)),
            "sizeEstimate": mail.size,
        }
        if form == "raw":
            resource["raw"] = encode(mail.mime.as_bytes())
        elif form == "metadata":
            resource["payload"] = _heading(mail.mime)
        elif form == "full":
            resource["payload"] = self._part(mail, mail.mime, "")
        return resource

    def _part(self, mail: Mail, part: Message, part_id: str) -> dict[str, Any]:
        name = part.get_filename() or ""
        resource = {"partId": part_id, "filename": name, **_heading(part)}
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            children: Any = part.get_payload()
            parts = [
                self._part(mail, child, f"{part_id}.{number}".lstrip("."))
                for number, child in enumerate(children)
            ]
            return {**resource, "body": {"size": 0}, "parts": parts}
        data = self.data(part)
        if not name and part.get_content_maintype() == "text" and len(data) <= _MAX_INLINE:
            return {**resource, "body": {"size": len(data), "data": encode(data)}}
        attachment_id = self.new_id() if self.attachment_ids_change else f"{mail.id}-{part_id}"
        self.attachments[attachment_id] = part
        return {**resource, "body": {"size": len(data), "attachmentId": attachment_id}}

    def data(self, part: Message) -> bytes:
        payload: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
        data: bytes = payload[0].as_bytes() if part.is_multipart() else payload
        charset = part.get_content_charset()
        if self.converts_to_utf8 and charset and not part.get_filename():
            try:
                return data.decode(charset).encode()
            except LookupError, ValueError:
                pass
        return data


def _heading(part: Message) -> dict[str, Any]:
    headers = [
        {
            "name": name,
            "value": re.sub(r"\r?\n", "", value)
            .encode(errors="surrogateescape")
            .decode(errors="replace"),
        }
        for name, value in part.raw_items()
    ]
    return {"mimeType": part.get_content_type(), "headers": headers}
