"""From what an agent yields or returns to AG-UI events."""

import asyncio
import json
from uuid import uuid4

from ag_ui.core import BaseEvent, EventType
from pydantic_core import PydanticSerializationError, to_jsonable_python

from runtime.errors import Failure, RunFailure
from runtime.events import events_of, file_event
from runtime.files import File, to_base64
from runtime.local.base import as_json
from runtime.messages import Json, valid_unicode
from runtime.requests import AgentReply

_KINDS = {kind.value for kind in EventType}
_SIGN_OF_LIFE = {"type": "RAW"}


class Output:
    """One run's. Texts in a row make one message."""

    def __init__(self) -> None:
        self.result: object = None
        self._message_id = ""

    async def events(self, item: object) -> list[Json]:
        match item:
            case None:
                return [_SIGN_OF_LIFE]
            case str():
                self._message_id = self._message_id or uuid4().hex
                return [
                    {
                        "type": "TEXT_MESSAGE_CHUNK",
                        "messageId": self._message_id,
                        "delta": valid_unicode(item),
                    }
                ]
            case BaseEvent():
                return self._between_texts(as_json(item))
            case {"type": str(kind)} if kind in _KINDS:
                return self._between_texts(jsonable(item, "event"))
            case File():
                data = await asyncio.to_thread(to_base64, item.data)
                return self._between_texts(as_json(file_event(item.name, item.mime_type, data)))
            case AgentReply():
                self.result = jsonable(item.result, "result")
                return self._between_texts(*map(as_json, events_of(item)))
            case [*parts] if any(isinstance(part, File) for part in parts):
                return [event for part in parts for event in await self.events(part)]
            case bytes():
                raise RunFailure(
                    Failure.FAILED, "the agent gave bytes: give File(name, mime_type, data)"
                )
        result = jsonable(item, "reply")
        return await self.events(AgentReply(_shown(result), result=result))

    def finished(self, *interrupts: Json) -> Json:
        outcome = {"type": "interrupt", "interrupts": list(interrupts)} if interrupts else None
        return {"type": "RUN_FINISHED", "result": self.result, "outcome": outcome}

    def _between_texts(self, *events: Json) -> list[Json]:
        # Progress and state may come in the middle of a sentence.
        if any(each["type"].startswith(("TEXT", "TOOL", "CUSTOM")) for each in events):
            self._message_id = ""
        return list(events)


def jsonable(value: object, what: str) -> Json:
    try:
        plain: Json = to_jsonable_python(value, inf_nan_mode="null")
    except PydanticSerializationError, ValueError:
        kind = type(value).__name__
        raise RunFailure(Failure.FAILED, f"the agent's {what} ({kind}) is not JSON") from None
    return plain


def _shown(result: object) -> str:
    """A chat has no place for a structured reply but its text."""
    if not isinstance(result, dict | list):
        return str(result)
    # No line of indented JSON can close the fence.
    return f"```json\n{json.dumps(result, indent=2, ensure_ascii=False)}\n```"
