"""Read and check people's answers to a form. What is ambiguous is refused, never guessed."""

import math
import re
from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from runtime.errors import InvalidAnswer
from runtime.questions import FormField

_VERDICTS = dict.fromkeys(("approve", "approved", "yes"), True) | dict.fromkeys(
    ("deny", "denied", "reject", "no", "cancel"), False
)
_BOOLEANS = dict.fromkeys(("yes", "y", "true"), True) | dict.fromkeys(("no", "n", "false"), False)
_INTEGER = re.compile(r"[+-]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[+-]?[0-9]{0,30}\.[0-9]{1,30}")
_FORMATS = {
    "email": (re.compile(r"[^\s@]+@[^\s@.]+(\.[^\s@.]+)+"), "an email address"),
    "url": (re.compile(r"https?://\S+"), "a web address, starting with https://"),
}
_WANTED = {
    "text": "some text",
    "number": "a number, such as 12 or 3.5",
    "integer": "a whole number, such as 12",
    "boolean": "yes or no",
    "choice": "one of its choices",
    "choices": "some of its choices, with commas between them",
}


def bare_word(typed: str) -> str:
    return typed.strip(" \t\r\n.!\"'“”*").removeprefix("/").lower()


def read_verdict(typed: str) -> bool | None:
    """Whether the text approves or denies, or None unless it is just such a word."""
    return _VERDICTS.get(bare_word(typed))


def read_value(field: FormField, typed: str | list[str]) -> JsonValue:
    """The value that `typed` means. Nothing typed means the field's default, or None."""
    entries = [each.strip() for each in ([typed] if isinstance(typed, str) else typed)]
    entries = [each for each in entries if each]
    if not entries:
        return _checked(field, None)
    if field.kind == "choices":
        if isinstance(typed, str) and not _options_named(field, entries[0]):
            entries = [each.strip() for each in typed.split(",") if each.strip()]
        picked = dict.fromkeys(_pick(field, each) for each in entries)
        return _checked(field, [field.options[index].value for index in picked])
    if len(entries) > 1:
        raise InvalidAnswer(f"“{field.label}” takes only one answer.")
    return _checked(field, _read_one(field, entries[0]))


def check_values(
    fields: Sequence[FormField], values: Mapping[str, JsonValue]
) -> dict[str, JsonValue]:
    """A whole form's values, with defaults filled in and empty fields left out."""
    if values.keys() - {field.name for field in fields}:
        raise InvalidAnswer("That answer has a field that the form does not.")
    checked = {field.name: _checked(field, values.get(field.name)) for field in fields}
    return {name: value for name, value in checked.items() if value is not None}


def _read_one(field: FormField, text: str) -> JsonValue:
    match field.kind:
        case "text":
            return text
        case "choice":
            return field.options[_pick(field, text)].value
        case "boolean" if (word := text.casefold().rstrip(".!")) in _BOOLEANS:
            return _BOOLEANS[word]
        case "number" | "integer" if _INTEGER.fullmatch(text):
            return int(text)
        case "number" if _DECIMAL.fullmatch(text):
            return float(text)
    raise _needs(field, _WANTED[field.kind])


def _options_named(field: FormField, text: str) -> list[int]:
    labels = [option.label.strip() for option in field.options]
    exact = [index for index, label in enumerate(labels) if label == text]
    return exact or [i for i, label in enumerate(labels) if label.casefold() == text.casefold()]


def _pick(field: FormField, text: str) -> int:
    """A label comes before a position: among 2, 4 and 6, "2" is 2."""
    found = _options_named(field, text)
    numbered = any(_INTEGER.fullmatch(option.label) for option in field.options)
    if not found and not numbered and _INTEGER.fullmatch(text):
        found = [int(text) - 1] if 1 <= int(text) <= len(field.options) else []
    if len(found) != 1:
        labels = ", ".join(option.label for option in field.options)
        raise _needs(field, f"{_WANTED[field.kind]}: {labels}")
    return found[0]


def _checked(field: FormField, value: JsonValue) -> JsonValue:
    if value is None or (value in ("", []) and not _is_option(field, value)):
        if field.default is None and field.required:
            raise _needs(field, "an answer")
        return field.default
    if not _has_kind(field, value):
        raise _needs(field, _WANTED[field.kind])
    if field.format and not _FORMATS[field.format][0].fullmatch(str(value)):
        raise _needs(field, _FORMATS[field.format][1])
    measure = len(value) if isinstance(value, str | list | dict) else value
    unit = {"text": " characters", "choices": " choices"}.get(field.kind, "")
    if field.minimum is not None and measure < field.minimum:
        raise _needs(field, f"at least {field.minimum:.15g}{unit}")
    if field.maximum is not None and measure > field.maximum:
        raise InvalidAnswer(f"“{field.label}” takes at most {field.maximum:.15g}{unit}.")
    return value


def _has_kind(field: FormField, value: JsonValue) -> bool:
    match field.kind:
        case "text":
            return isinstance(value, str)
        case "boolean":
            return isinstance(value, bool)
        case "integer":
            return type(value) is int
        case "number":
            return type(value) is int or (isinstance(value, float) and math.isfinite(value))
        case "choice":
            return _is_option(field, value)
        case "choices":
            return isinstance(value, list) and all(_is_option(field, each) for each in value)


def _is_option(field: FormField, value: JsonValue) -> bool:
    return any(type(each.value) is type(value) and each.value == value for each in field.options)


def _needs(field: FormField, what: str) -> InvalidAnswer:
    return InvalidAnswer(f"“{field.label}” needs {what}.")
