"""AG-UI messages as plain JSON, the form in which they are stored and sent."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from runtime.requests import (
    AgentRequest,
    AgentRequestFile,
    AgentRequestImage,
    AgentRequestText,
    ChatRequest,
)

Json = dict[str, Any]


def user_message(request: ChatRequest, requests: Sequence[AgentRequest]) -> Json | None:
    texts = [each.prompt for each in requests if isinstance(each, AgentRequestText) and each.prompt]
    media = [_part(r) for r in requests if isinstance(r, AgentRequestImage | AgentRequestFile)]
    if not texts and not media:
        return None
    text = "\n\n".join(texts)
    message_id = uuid5(NAMESPACE_OID, f"{request.session_id}\n{request.request_id}")
    message: Json = {"id": str(message_id), "role": "user"}
    if (caller := request.caller) and (speaker := caller.name or caller.user_id):
        # Model APIs refuse any other name.
        if name := _plain_name(speaker) or _plain_name(caller.user_id):
            message["name"] = name
        # Some servers show the model neither `name` nor the context.
        if caller.conversation_kind != "direct":
            text = f"[From {' '.join(speaker.split())}]\n{text}"
    text = valid_unicode(text)
    parts = [{"type": "text", "text": text}] if text else []
    return message | {"content": parts + media if media else text}


def _plain_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")[:64]


def _part(request: AgentRequestImage | AgentRequestFile) -> Json:
    if isinstance(request, AgentRequestImage):
        kind, data = "image", request.image_data
    else:
        family = request.mime_type.partition("/")[0]
        kind, data = family if family in ("audio", "video") else "document", request.file_data
    source = {"type": "data", "value": data, "mimeType": request.mime_type}
    return {"type": kind, "source": source, "metadata": {"filename": valid_unicode(request.name)}}


def valid_unicode(text: str) -> str:
    """Join the halves of surrogate pairs, and replace those that stand alone."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def inline_media(message: Json) -> Iterator[Json]:
    """The parts that carry their own bytes."""
    if isinstance(content := message.get("content"), list):
        yield from (part for part in content if part.get("source", {}).get("type") == "data")


def file_name(part: Json) -> str:
    metadata = part.get("metadata")
    return str((isinstance(metadata, dict) and metadata.get("filename")) or part["type"])


def left_out(name: str) -> str:
    return f"[The attachment {name} was left out.]"


def without_media(message: Json) -> Json:
    notes = [left_out(file_name(part)) for part in inline_media(message)]
    return message | {"content": "\n".join([text_of(message), *notes]).strip()}


def size_of(message: Json) -> int:
    """Roughly its bytes, with files counted as they are before encoding."""
    media = sum(len(part["source"]["value"]) * 3 // 4 for part in inline_media(message))
    arguments = sum(len(call["function"]["arguments"]) for call in message.get("toolCalls", ()))
    return len(text_of(message).encode()) + media + arguments
