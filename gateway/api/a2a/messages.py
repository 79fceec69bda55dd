"""Read a client's message as a new request, or as the answer to a task's questions."""

import json
from collections.abc import Sequence
from hashlib import sha256
from uuid import UUID

from a2a import types

from gateway.api.a2a.data import json_of
from gateway.api.a2a.uploads import Uploads
from gateway.api.errors import Refusal
from gateway.api.mcp_a2a import decisions_from
from runtime.answers import bare_word, read_verdict
from runtime.approvals import Asked
from runtime.errors import InvalidAnswer
from runtime.files import File
from runtime.wire.decisions import Decision
from runtime.wire.submission import Link, Submission, attachment


def fingerprint(message: types.Message, *place: str) -> str:
    """The same only for a message that is sent again to the same place."""
    digest = sha256(json.dumps(place).encode() + message.SerializeToString(deterministic=True))
    return str(UUID(bytes=digest.digest()[:16], version=4))


def submission(message: types.Message, session_id: str, agent: str) -> Submission:
    """Who is asking, and where, without what they say."""
    context = json_of(message.metadata)
    if not isinstance(user_id := context.pop("user_id", ""), str):
        raise Refusal(400, "message.metadata.user_id: must be a string.")
    return Submission(
        session_id=session_id, agent=agent, user_id=user_id or None, context=context, surface="a2a"
    )


def prompt_of(message: types.Message) -> str:
    texts = (
        json.dumps(json_of(part.data), ensure_ascii=False) if part.HasField("data") else part.text
        for part in message.parts
    )
    return "\n\n".join(filter(None, texts))


def attachments_of(message: types.Message, uploads: Uploads) -> list[File | Link]:
    found: list[File | Link] = []
    for number, part in enumerate(message.parts):
        if part.HasField("raw"):
            found.append(File(part.filename, part.media_type, uploads.get(part.raw, part.raw)))
        elif part.url.startswith("data:"):
            place = f"message.parts.{number}.url"
            found.append(attachment(place, part.filename, part.media_type, part.url))
        elif part.url:
            found.append(Link(part.filename or "file", part.url))
    return found


def decisions_in(message: types.Message, pause: Sequence[Asked]) -> list[Decision]:
    data = [json_of(part.data) for part in message.parts if part.HasField("data")]
    match data:
        case _ if attachments_of(message, {}):
            raise InvalidAnswer("An answer cannot have files. Send them in a message of their own.")
        case [{"answers": dict(answers)}]:
            return decisions_from(answers, pause)
        case [answer] if len(pause) == 1:
            return decisions_from({pause[0].id: answer}, pause)
        case [] if len(pause) == 1:
            return decisions_from({pause[0].id: _typed(pause[0], prompt_of(message))}, pause)
    raise InvalidAnswer('Send one data part: {"answers": {"<question id>": <answer>, ...}}.')


def _typed(asked: Asked, text: str) -> bool | str:
    if asked.question.fields:
        return False if bare_word(text) == "cancel" else text
    if (verdict := read_verdict(text)) is None:
        raise InvalidAnswer('Answer "approve" or "deny", and nothing else.')
    return verdict
