"""Prompts as Adaptive Cards, for the platforms that draw them. Valid from version 1.3."""

import math
from collections.abc import Mapping
from typing import Any

from adapters.contract.prompts import Button, Input, Prompt

CONTENT_TYPE = "application/vnd.microsoft.card.adaptive"
# Clients merge the inputs into a button's data by their ids, so this must be no input's id.
_TOKEN = "threadline_token"
_STYLES = {"default": "default", "primary": "positive", "danger": "destructive"}

Element = dict[str, Any]


def prompt_card(prompt: Prompt, *, version: str) -> Element:
    """The whole attachment."""
    body = [*_question(prompt), *map(_input, prompt.inputs)]
    if prompt.hint:
        body.append(_text(prompt.hint, isSubtle=True, size="Small"))
    return _attachment(version, body=body, actions=[_action(each) for each in prompt.buttons])


def closed_card(prompt: Prompt, outcome: str, *, version: str) -> Element:
    """The same prompt with `outcome` in place of its inputs and buttons."""
    return _attachment(version, body=[*_question(prompt), _text(outcome, weight="Bolder")])


def read_submission(data: Mapping[str, Any]) -> tuple[str, dict[str, str | list[str]]] | None:
    """A button's token and the inputs, or None if the card was not ours.

    Several choices stay joined by commas, as clients send them.
    """
    token = data.get(_TOKEN)
    if not isinstance(token, str):
        return None
    values: dict[str, str | list[str]] = {}
    for name, value in data.items():
        if isinstance(value, list):
            values[name] = [str(each) for each in value]
        elif name != _TOKEN and isinstance(value, str | int | float):
            values[name] = str(value)
    return token, values


def _attachment(version: str, **parts: list[Element]) -> Element:
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": version,
        **parts,
    }
    return {"contentType": CONTENT_TYPE, "content": card}


def _question(prompt: Prompt) -> list[Element]:
    parts: tuple[tuple[str, Element], ...] = (
        (prompt.title, {"weight": "Bolder", "size": "Medium"}),
        (prompt.body, {}),
        (prompt.code, {"fontType": "Monospace"}),
    )
    return [_text(text, **style) for text, style in parts if text]


def _text(text: str, **style: object) -> Element:
    """A TextRun, because a TextBlock would read its text as Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}


def _unlinked(label: str) -> str:
    """Some clients read labels as Markdown and others do not, which rules out backslashes."""
    return label.replace("](", "]\u200b(")


def _input(field: Input) -> Element:
    element: Element = {"id": field.id, "label": _unlinked(field.label)}
    default = ",".join(field.default)
    if field.kind == "number":
        element["type"] = "Input.Number"
        if (number := _number(default)) is not None:
            element["value"] = number
        bounds = {"min": field.minimum, "max": field.maximum}
        element |= {name: bound for name, bound in bounds.items() if bound is not None}
    elif field.kind == "text":
        element |= {"type": "Input.Text", "value": default}
    else:
        element |= {
            "type": "Input.ChoiceSet",
            "isMultiSelect": field.kind == "choices",
            "choices": [{"title": _unlinked(c.label), "value": c.id} for c in field.choices],
            "value": default,
        }
    if field.hint:
        element["placeholder"] = field.hint
    if field.required:
        element |= {"isRequired": True, "errorMessage": "This is required."}
    return element


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def _action(button: Button) -> Element:
    return {
        "type": "Action.Submit",
        "title": button.label,
        "style": _STYLES[button.style],
        "data": {_TOKEN: button.token},
        "associatedInputs": "auto" if button.submits else "none",
    }
