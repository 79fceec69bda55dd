"""Mail as a person's program writes it, and as it shows the bot's."""

import html
import re
import time
from collections.abc import Sequence
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate
from typing import Any

from gateway.simulators.display import plain_html, safe_html
from gateway.simulators.gmail.mailbox import Thread
from gateway.simulators.room import Person, Shown, Upload

_QUOTED_LINES = 30
_REMOTE = re.compile(r"""<[a-z][^<>]*?(?:\b(?:src|background)=|url\()["']?(https?://[^"'\s>)]+)""")


def authentication_results(address: str) -> str:
    domain = address.rpartition("@")[2].lower()
    return (
        f"mx.google.com; dkim=pass header.i=@{domain} header.s=mail header.b=Zm9v; "
        f"spf=pass (google.com: domain of {address} designates 192.0.2.1 as permitted sender) "
        f"smtp.mailfrom={address}; dmarc=pass (p=REJECT sp=REJECT dis=NONE) header.from={domain}"
    )


def usual_headers(thread: Thread, person: Person, to: str, serial: int) -> dict[str, str]:
    subject = f"Re: {thread.subject}" if thread.mails else thread.subject
    headers = {
        "Return-Path": f"<{person.id}>",
        "Authentication-Results": authentication_results(person.id),
        "From": formataddr((person.name, person.id)),
        "To": to,
        "Subject": subject if subject.isascii() else Header(subject, "utf-8").encode(),
        "Date": formatdate(time.time()),
        "Message-ID": f"<m{serial}@{person.id.rpartition('@')[2]}>",
    }
    if person.is_bot:
        headers["Auto-Submitted"] = "auto-generated"
    if thread.mails:
        ids = [str(mail.mime["Message-ID"]) for mail in thread.mails[-10:]]
        headers |= {"In-Reply-To": ids[-1], "References": " ".join(ids)}
    return headers


def typed(text: str, files: Sequence[Upload], answered: Shown | None, bot: str) -> Message:
    """The text above a quotation of the mail that it answers."""
    if answered:
        quoted = "".join(f"> {line}\n" for line in answered.text.splitlines()[:_QUOTED_LINES])
        text += f"\n\nOn {formatdate(time.time())}, <{bot}> wrote:\n\n{quoted}"
    body = MIMEText(text, "plain", "utf-8")
    return MIMEMultipart(_subparts=[body, *map(_attachment, files)]) if files else body


def _attachment(file: Upload) -> Message:
    part = MIMEApplication(file.data)
    part.replace_header("Content-Type", file.mime_type or "application/octet-stream")
    part.add_header("Content-Disposition", "attachment", filename=file.name)
    return part


def show(mail_id: str, mime: Message) -> Shown:
    """The HTML version if there is one, and the files."""
    shown, texts = Shown(mail_id, None), {}
    for part in mime.walk():
        data: Any = part.get_payload(decode=True)
        if name := part.get_filename():
            shown.files.append(Upload(name, part.get_content_type(), data))
        elif part.get_content_maintype() == "text":
            charset = part.get_content_charset("us-ascii")
            texts[part.get_content_subtype()] = data.decode(charset, "replace")
    shown.display = safe_html if "html" in texts else plain_html
    shown.write(texts.get("html", texts.get("plain", "")))
    return shown


def remote_images(shown: Shown) -> list[str]:
    found = _REMOTE.findall(shown.body) if shown.display is safe_html else []
    return [html.unescape(address) for address in found]
