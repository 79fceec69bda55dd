"""Write a reply as MIME.

The `email.mime` classes are used because they fold a header only at spaces. The newer policy
turns a long message id into encoded words, which no mail program can match.
"""

import base64
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from email.header import Header
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import formatdate

from adapters.contract.inbound import Opaque
from adapters.gmail.markup import HTML
from adapters.gmail.screening import TAG_HEADER
from adapters.gmail.text import one_line
from adapters.markdown import literal, render
from adapters.markdown.plain import PLAIN
from runtime.files import File

MAX_MIME_BYTES = 36_700_160
MAX_FILE_BYTES = 25_000_000

_POLICY = compat32.clone(linesep="\r\n", max_line_length=998)
# Base64 writes 57 bytes as a line of 78. The headers get the remainder.
_MAX_CONTENT_BYTES = (MAX_MIME_BYTES - 500_000) * 57 // 78
_SLICE = 57 * 4096
_BLOCKED = re.compile(
    r"\.(ad[ep]|apk|appx|appxbundle|bat|cab|chm|cmd|com|cpl|diagcab|diagcfg|diagpkg|dll|dmg|ex_?"
    r"|exe|hta|img|ins|is[op]|jar|jnlp|jse?|lib|lnk|mde|mjs|ms[cipt]|msix|msixbundle|nsh|pif|ps1"
    r"|scr|sct|shb|sys|vb[es]?|vhd|vxd|ws[cfh]|xll)$",
    re.IGNORECASE,
)
_MIME_TYPE = re.compile(r"(?!multipart/|message/)[a-z]{1,20}/[a-z0-9.+-]{1,100}")


def compose(
    mailbox: str, address: Opaque, markdown: str, files: Sequence[File], tag: str
) -> list[bytes]:
    """The mail in pieces, which would take twice the memory to join."""
    plain, html = render(markdown, PLAIN), render(markdown, HTML)
    room = _MAX_CONTENT_BYTES - len(plain.encode()) - len(html.encode())
    attached, refusals = _sort_files(files, min(room, MAX_FILE_BYTES))
    for refusal in map(literal, refusals):
        plain = f"{plain}\n\n{render(refusal, PLAIN)}".lstrip("\n")
        html += render(refusal, HTML)
    mail = MIMEMultipart("alternative")
    mail.attach(MIMEText(plain, "plain", "utf-8"))
    mail.attach(MIMEText(html, "html", "utf-8"))
    # The generator would hold the interpreter while it split a large file into lines, and so
    # stall the event loop even from a thread. It gets a stand-in for each file's data.
    stand_in = secrets.token_hex(16)
    if attached:
        parts = [_attachment(file, stand_in) for file in attached]
        mail = MIMEMultipart("mixed", _subparts=[mail, *parts])
    headers = {
        "From": mailbox,
        "To": address["to"],
        "Subject": _subject(address["subject"]),
        "Date": formatdate(time.time()),
        "Message-ID": message_id(mailbox, tag),
        "In-Reply-To": address["parent"],
        "References": address["references"],
        "Auto-Submitted": "auto-replied",
        "X-Auto-Response-Suppress": "All",
        TAG_HEADER: tag,
    }
    for name, value in headers.items():
        if value:
            mail[name] = value
    start, *between = mail.as_bytes(policy=_POLICY).split(stand_in.encode())
    pieces = [start]
    for file, following in zip(attached, between, strict=True):
        pieces += [*_base64_lines(file.data), following]
    return pieces


def message_id(mailbox: str, tag: str) -> str:
    return f"<{tag.encode().hex()}.threadline@{mailbox.partition('@')[2]}>"


def _subject(subject: str) -> str:
    if not subject.lower().startswith("re:"):
        subject = f"Re: {subject}".strip()
    if subject.isascii() and "=?" not in subject:
        return subject
    return " ".join(Header(subject, "utf-8").encode().split())


def _sort_files(files: Sequence[File], room: int) -> tuple[list[File], list[str]]:
    """The files that can go, and a sentence for each of the others."""
    attached, refusals = [], []
    for file in files:
        if _BLOCKED.search(_name(file)):
            refusals.append(f"{_name(file)} is not attached: Gmail blocks this type of file.")
        elif len(file.data) > room:
            refusals.append(f"{_name(file)} is not attached: a mail holds 25 MB of files in all.")
        else:
            attached.append(file)
            room -= len(file.data)
    return attached, refusals


def _name(file: File) -> str:
    # Mail programs decode an encoded word even inside a file name.
    return one_line(file.name).replace("=?", "=_")[-100:] or "file"


def _attachment(file: File, payload: str) -> MIMENonMultipart:
    is_valid = _MIME_TYPE.fullmatch(file.mime_type)
    kind, _, subtype = (file.mime_type if is_valid else "application/octet-stream").partition("/")
    part = MIMENonMultipart(kind, subtype)
    part.add_header("Content-Disposition", "attachment", filename=_name(file))
    part["Content-Transfer-Encoding"] = "base64"
    part.set_payload(payload)
    return part


def _base64_lines(data: bytes) -> Iterator[bytes]:
    for start in range(0, len(data), _SLICE):
        yield base64.encodebytes(data[start : start + _SLICE]).replace(b"\n", b"\r\n")
