"""What `messages.send` takes, refuses and threads."""

import base64
import email
import json
import re
from dataclasses import dataclass
from email.message import Message
from email.utils import getaddresses

from aiohttp import web

from gateway.simulators.gmail.errors import invalid, refusal
from gateway.simulators.gmail.mailbox import Thread, bare_subject, readable

MAX_BYTES = 36_700_160
_BLOCKED = (".apk", ".bat", ".cmd", ".dll", ".dmg", ".exe", ".jar", ".js", ".msi", ".ps1", ".vbs")


@dataclass
class Submission:
    raw: bytes = b""
    thread_id: str = ""

    @classmethod
    async def read(cls, request: web.Request) -> Submission:
        """Empty if the request is malformed."""
        body = await request.read()
        try:
            if request.query.get("uploadType") == "multipart":
                boundary = request.headers["Content-Type"].partition("boundary=")[2].strip('"')
                _, first, second, _ = (b"\r\n" + body).split(f"\r\n--{boundary}".encode())
                resource = json.loads(first.partition(b"\r\n\r\n")[2])
                raw = second.partition(b"\r\n\r\n")[2]
            else:
                resource = json.loads(body)
                raw = base64.urlsafe_b64decode(resource["raw"] + "==")
        except ValueError, KeyError, TypeError:
            return cls()
        return cls(raw, resource.get("threadId", ""))

    def checked(self, blocks_executables: bool) -> Message:
        if len(self.raw) > MAX_BYTES:
            raise refusal(413, "uploadTooLarge", "Request Entity Too Large")
        mime = email.message_from_bytes(self.raw)
        if not recipients(mime):
            raise invalid("Recipient address required")
        if re.search(rb"(?m)^[^\r\n]{999}", self.raw):
            raise invalid("A line is over 998 bytes")
        names = (part.get_filename("").lower() for part in mime.walk())
        if blocks_executables and any(name.endswith(_BLOCKED) for name in names):
            raise invalid("Invalid attachment")
        return mime


def recipients(mime: Message) -> list[str]:
    values = [str(value) for name in ("To", "Cc", "Bcc") for value in mime.get_all(name, [])]
    return [address.lower() for _, address in getaddresses(values) if "@" in address]


def belongs(mime: Message, thread: Thread) -> bool:
    """With the thread's id, a mail must also name a parent in it and keep its subject."""
    parent = str(mime.get("In-Reply-To", "")).strip()
    subject = bare_subject(readable(mime["Subject"]))
    return parent in str(mime.get("References", "")).split() and any(
        str(mail.mime["Message-ID"]).strip() == parent
        and bare_subject(readable(mail.mime["Subject"])) == subject
        for mail in reversed(thread.mails)
    )
