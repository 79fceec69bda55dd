"""Adaptive Cards as a client treats them: checked, drawn and submitted."""

import html
from collections.abc import Mapping
from typing import Any

from gateway.simulators.display import markdown_html, plain_html, safe_html
from gateway.simulators.room import Shown, ShownButton, ShownInput

CONTENT_TYPE = "application/vnd.microsoft.card.adaptive"
_STYLES = {"default": "", "positive": "primary", "destructive": "danger"}


class InvalidCard(Exception):
    """The text says which rule the card breaks."""


def draw_card(
    message: Shown, attachment: Mapping[str, Any], *, max_version: str, max_actions: int = 6
) -> None:
    """Make `message` show this card alone, or raise `InvalidCard` and leave it as it was."""
    try:
        card = attachment["content"]
        _require(attachment["contentType"] == CONTENT_TYPE, "not an Adaptive Card attachment")
        _require(card["type"] == "AdaptiveCard", "not an AdaptiveCard")
        version = float(card["version"])
        _require(version <= float(max_version), f"version {version} is not supported")
        body = card.get("body", [])
        inputs = [_input(each, version) for each in body if each["type"].startswith("Input.")]
        blocks = [_block(each) for each in body if not each["type"].startswith("Input.")]
        buttons = [_button(each, version) for each in card.get("actions", [])]
        ids = {each.data["id"] for each in inputs}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InvalidCard(f"malformed card: {error!r}") from None
    _require(len(ids) == len(inputs), "two inputs share an id")
    _require(len(buttons) <= max_actions, f"more than {max_actions} actions")
    message.display, message.buttons, message.inputs = safe_html, buttons, inputs
    message.write("".join(blocks))


def submission(
    message: Shown, label: str, values: Mapping[str, str | list[str]] | None = None
) -> dict[str, Any]:
    """The data that a client sends for a button, with `values` filled in by label.

    Raises LookupError for what the card does not offer, and ValueError where a client would
    refuse to submit.
    """
    action = message.button(label).data
    data = dict(action.get("data", {}))
    if action.get("associatedInputs", "auto").lower() == "none":
        return data
    values = values or {}
    if unknown := set(values) - {each.label for each in message.inputs}:
        raise LookupError(f"no inputs {sorted(unknown)}")
    for field in message.inputs:
        value = _entered(field, values.get(field.label, field.default))
        if value:
            data[field.data["id"]] = value
        elif field.required:
            raise ValueError(f"{field.label!r} is required")
    return data


def _entered(field: ShownInput, value: str | list[str]) -> str:
    entries = [each for each in ([value] if isinstance(value, str) else value) if each]
    if field.kind != "choices" and len(entries) > 1:
        raise ValueError(f"{field.label!r} takes one value")
    if field.kind == "number" and entries:
        float(entries[0])
    if field.choices:
        ids = {choice["title"]: choice["value"] for choice in field.data["choices"]}
        entries = [ids[title] for title in entries]
    return ",".join(entries)


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise InvalidCard(rule)


def _block(element: Mapping[str, Any]) -> str:
    if element["type"] == "TextBlock":
        return markdown_html(element["text"])
    _require(element["type"] == "RichTextBlock", f"unknown element {element['type']}")
    runs = element["inlines"]
    _require(runs and all(run["type"] == "TextRun" and run["text"] for run in runs), "empty text")
    if all(run.get("fontType", "").lower() == "monospace" for run in runs):
        return f"<pre>{html.escape(''.join(run['text'] for run in runs))}</pre>"
    return f"<p>{''.join(map(_run, runs))}</p>"


def _run(run: Mapping[str, Any]) -> str:
    text = plain_html(run["text"])
    if run.get("weight", "").lower() == "bolder":
        return f"<b>{text}</b>"
    return f"<i>{text}</i>" if run.get("isSubtle") or run.get("italic") else text


def _input(element: Mapping[str, Any], version: float) -> ShownInput:
    _require(version >= 1.3 or not {"label", "isRequired"} & set(element), "labels need 1.3")
    value = element.get("value", "")
    field = ShownInput(
        element.get("label") or element["id"],
        "text",
        required=element.get("isRequired", False),
        default=[] if value == "" else [str(value)],
        data=element,
    )
    if element["type"] == "Input.Number":
        _require("value" not in element or isinstance(value, int | float), "not a number")
        field.kind = "number"
    elif element["type"] == "Input.ChoiceSet":
        titles = {choice["value"]: choice["title"] for choice in element["choices"]}
        _require(titles and not any("," in each for each in titles), "no choices, or a comma")
        field.kind = "choices" if element.get("isMultiSelect") else "choice"
        field.choices = list(titles.values())
        field.default = [titles[each] for each in value.split(",") if each]
    else:
        _require(element["type"] == "Input.Text", f"unknown element {element['type']}")
    return field


def _button(action: Mapping[str, Any], version: float) -> ShownButton:
    known = ("Action.Submit", "Action.Execute") if version >= 1.4 else ("Action.Submit",)
    _require(action["type"] in known, f"{action['type']} is not supported at {version}")
    _require(version >= 1.3 or "associatedInputs" not in action, "associatedInputs needs 1.3")
    _require(action["title"] and isinstance(action.get("data", {}), dict), "no title, or bad data")
    return ShownButton(action["title"], action, _STYLES[action.get("style", "default")])
