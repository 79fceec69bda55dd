"""JSON in and out of A2A's protocol buffers."""

from typing import Any

from a2a import types
from google.protobuf import json_format  # type: ignore[import-untyped]

from gateway.api.errors import Refusal


def data_part(value: object) -> types.Part:
    part = types.Part(media_type="application/json")
    json_format.ParseDict({"data": value}, part)
    return part


def json_of(value: object) -> Any:
    try:
        return _with_integers(json_format.MessageToDict(value))
    except ValueError:
        raise Refusal(400, "message: its numbers must be finite.") from None


def _with_integers(value: Any) -> Any:
    """A protocol buffer keeps every number as a float."""
    match value:
        case float() if value.is_integer() and abs(value) <= 2**53:
            return int(value)
        case list():
            return list(map(_with_integers, value))
        case dict():
            return {key: _with_integers(each) for key, each in value.items()}
    return value
