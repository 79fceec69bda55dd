"""What a script is made of: AG-UI events, and the seconds to pause between them."""

import json
import re
from collections.abc import Iterator
from itertools import batched
from uuid import uuid4

from runtime.messages import Json

Steps = Iterator[Json | float]

_PAUSE = 0.04


def say(markdown: str, *, words: int = 1) -> Steps:
    """One message, streamed some words at a time."""
    message = {"messageId": uuid4().hex}
    pieces = re.findall(r"\S+\s*|\s+", markdown)
    # However long the message is, it takes at most twelve seconds.
    words = max(words, len(pieces) // 300)
    yield {"type": "TEXT_MESSAGE_START", "role": "assistant", **message}
    for some in batched(pieces, words, strict=False):
        yield {"type": "TEXT_MESSAGE_CONTENT", "delta": "".join(some), **message}
        yield _PAUSE
    yield {"type": "TEXT_MESSAGE_END", **message}


def call(call_id: str, name: str, arguments: Json) -> Steps:
    yield {"type": "TOOL_CALL_START", "toolCallId": call_id, "toolCallName": name}
    yield {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": json.dumps(arguments)}
    yield {"type": "TOOL_CALL_END", "toolCallId": call_id}


def result(call_id: str, content: str) -> Json:
    ids = {"messageId": uuid4().hex, "toolCallId": call_id}
    return {"type": "TOOL_CALL_RESULT", "content": content, **ids}


def use_tool(name: str, arguments: Json, content: str) -> Steps:
    call_id = uuid4().hex
    yield from call(call_id, name, arguments)
    yield 1.6
    yield result(call_id, content)


def interrupt(**asked: object) -> Json:
    return {"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": [asked]}}
