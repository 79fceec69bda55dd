"""Turn a mail, as Gmail has taken it apart, into a message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from adapters.contract.inbound import Attachment, Conversation, Message, Sender
from adapters.gmail.api import decode
from adapters.gmail.html_text import html_text
from adapters.gmail.quotes import Reply, read_reply
from adapters.gmail.resources import Mail, Part
from adapters.gmail.text import body_text, header_text

MAX_BODY_BYTES = 2 * 2**20
MAX_TEXT = 500_000
MAX_PARTS = 50

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_FORWARDED = re.compile(r"(fwd?|wg|tr|rv|enc) ?:", re.IGNORECASE)
_MAX_REFERENCES = 20
_MAX_SUBJECT = 900


@dataclass(slots=True)
class Contents:
    texts: list[Part] = field(default_factory=list)
    files: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def contents(mail: Mail) -> Contents:
    """The parts that matter, in an order that is the same on every read."""
    found, room = Contents(), MAX_BODY_BYTES
    for number, part in enumerate(_leaves(mail.payload)):
        if number == MAX_PARTS:
            found.notes.append(f"more parts, left out because a mail may have {MAX_PARTS}")
            break
        if _is_text(part) and part.body.size <= room:
            found.texts.append(part)
            room -= part.body.size
        elif not part.mime_type.lower().endswith(("pkcs7-signature", "pgp-signature")):
            # This includes a text that is too long to read.
            found.files.append(part)
    return found


def _leaves(part: Part) -> Iterator[Part]:
    if part.body.data or part.body.attachment_id:
        yield part
    elif part.mime_type.lower() == "multipart/alternative":
        versions = [list(_leaves(each)) for each in part.parts]
        texts = ([each for each in version if _is_text(each)] for version in versions)
        # The plainest version comes first, but pictures can be in a richer one alone.
        yield from next((each for each in texts if not all(map(_is_blank, each))), [])
        yield from (each for version in versions for each in version if not _is_text(each))
    else:
        for each in part.parts:
            yield from _leaves(each)


def _is_text(part: Part) -> bool:
    attached = part.filename or part.header("content-disposition").lower().startswith("attachment")
    return part.mime_type.lower() in ("text/plain", "text/html") and not attached


def _is_blank(part: Part) -> bool:
    return 0 < len(part.body.data) < 100 and not decode(part.body.data).strip()


def conversation_id(mail: Mail, sender: Sender) -> str:
    """Others can join a thread, and each has a memory of their own."""
    return f"{mail.thread_id}/{sender.id}"


def message(mail: Mail, found: Contents, sender: Sender, mailbox: str, known: bool) -> Message:
    """`found.texts` have their data. `known` says that the agent holds this thread's history."""
    subject = header_text(mail.payload.header("subject"))[:_MAX_SUBJECT]
    body, notes = _body(found.texts), list(found.notes)
    if len(body) > MAX_TEXT:
        body = body[:MAX_TEXT]
        notes.append(f"more text, left out because a mail may have {MAX_TEXT:,} characters")
    reply = read_reply(body, known and not _FORWARDED.match(subject), (mailbox, sender.id))
    if subject and not known:
        if reply.text:
            notes.insert(0, f"the subject: {subject}")
        else:
            reply = Reply(subject, reply.quote)
    if not (reply.text or found.files):
        notes.append("a mail with no text of its own")
    return Message(
        key=f"mail:{mailbox}:{mail.id}",
        conversation=Conversation(
            id=conversation_id(mail, sender),
            kind="direct",
            address={"thread": mail.thread_id, "to": sender.id, "subject": subject, **_ids(mail)},
        ),
        sender=sender,
        sent_at=mail.internal_date / 1000,
        text=reply.text,
        quote=reply.quote,
        notes=tuple(notes),
        attachments=tuple(_attachment(mail, *each) for each in enumerate(found.files)),
    )


def _body(parts: Sequence[Part]) -> str:
    texts = []
    for part in parts:
        charset = _CHARSET.search(part.header("content-type"))
        text = body_text(decode(part.body.data), charset[1] if charset else "utf-8")
        texts.append(html_text(text) if part.mime_type.lower() == "text/html" else text)
    return "\n".join(texts).replace("\0", "").removeprefix("\ufeff")


def _ids(mail: Mail) -> dict[str, str]:
    """The reply's `In-Reply-To` and `References`."""
    top = mail.payload
    parent = _MESSAGE_ID.findall(top.header("message-id"))[:1]
    earlier = _MESSAGE_ID.findall(top.header("references") or top.header("in-reply-to"))
    references = [*earlier[:1], *earlier[1:][-_MAX_REFERENCES:], *parent]
    return {"parent": "".join(parent), "references": " ".join(references)}


def _attachment(mail: Mail, number: int, part: Part) -> Attachment:
    return Attachment(
        name=header_text(part.filename[:1000]),
        mime_type=part.mime_type,
        size=part.body.size,
        source={"mail": mail.id, "file": number},
    )
