"""Take a request's files out of it. The SDK would decode them on the event loop."""

from contextlib import suppress
from hashlib import sha256

from pydantic_core import from_json, to_json

from runtime.files import from_base64, to_base64

Uploads = dict[bytes, bytes]
"""The bytes of each file, by the digest that stands for them in the message."""


def set_aside(body: bytes) -> tuple[bytes, Uploads]:
    """What is malformed stays as it is, for the SDK to refuse."""
    try:
        call = from_json(body)
        parts = list(call["params"]["message"]["parts"])
    except ValueError, LookupError, TypeError:
        return body, {}
    uploads: Uploads = {}
    for part in parts:
        match part:
            case {"raw": str()}:
                holder, key = part, "raw"
            case {"file": {"bytes": str()}}:  # Version 0.3.
                holder, key = part["file"], "bytes"
            case _:
                continue
        with suppress(ValueError):
            data = from_base64(holder[key])
            uploads[digest := sha256(data).digest()] = data
            holder[key] = to_base64(digest)
    return to_json(call), uploads
