"""Block Kit: its limits, and how it is drawn. A block of the wrong shape raises as it is read."""

import json
from collections.abc import Sequence
from typing import Literal

from gateway.simulators.display import markdown_html, plain_html
from gateway.simulators.room import Shown, ShownButton, ShownInput
from gateway.simulators.slack import markup
from gateway.simulators.slack.state import Json, refuse, size

_INPUTS: dict[str, Literal["text", "number", "choice", "choices"]] = {
    "plain_text_input": "text",
    "number_input": "number",
    "static_select": "choice",
    "multi_static_select": "choices",
}


def draw(shown: Shown, blocks: Sequence[Json], most: int) -> list[str]:
    """Check the blocks and show them. Returns whom they notify."""
    _require(len(blocks) <= most)
    _distinct([block["block_id"] for block in blocks if "block_id" in block])
    body = json.dumps(blocks, ensure_ascii=False)
    _html(body)
    buttons = [each for block in blocks if block["type"] == "actions" for each in _buttons(block)]
    inputs = [_input(block) for block in blocks if block["type"] == "input"]
    shown.buttons, shown.inputs, shown.display = buttons, inputs, _html
    shown.write(body)
    texts = [block.get("text") for block in blocks]
    texts += [each for block in blocks if block["type"] == "context" for each in block["elements"]]
    linked = [
        text["text"]
        for text in texts
        if isinstance(text, dict) and text["type"] == "mrkdwn" and not text.get("verbatim")
    ]
    return markup.pings(body) + markup.bare_pings("\n".join(linked))


def plain(text: Json, limit: int) -> str:
    _require(text["type"] == "plain_text" and 0 < size(text["text"]) <= limit)
    return str(text["text"])


def _require(condition: bool) -> None:
    if not condition:
        refuse("invalid_blocks")


def _distinct(ids: Sequence[str]) -> None:
    _require(len(set(ids)) == len(ids) and all(size(each) <= 255 for each in ids))


def _html(body: str) -> str:
    return "".join(map(_block_html, json.loads(body)))


def _block_html(block: Json) -> str:
    match block["type"]:
        case "markdown":
            _require(0 < size(block["text"]) <= 12_000)
            return markdown_html(block["text"])
        case "header":
            return f"<h3>{plain_html(plain(block['text'], 150))}</h3>"
        case "section":
            return f"<p>{_text_html(block['text'])}</p>"
        case "context":
            _require(0 < len(block["elements"]) <= 10)
            return f"<p><i>{' '.join(map(_text_html, block['elements']))}</i></p>"
        case "rich_text":
            _require(bool(block["elements"]))
            return "".join(map(_rich_html, block["elements"]))
        case "divider":
            return "<hr>"
    _require(block["type"] in ("actions", "input"))
    return ""


def _text_html(text: Json) -> str:
    if text["type"] != "mrkdwn":
        return plain_html(plain(text, 3000))
    _require(0 < size(text["text"]) <= 3000)
    return markup.mrkdwn_html(text["text"])


def _rich_html(part: Json) -> str:
    tag = {"rich_text_section": "p", "rich_text_preformatted": "pre"}[part["type"]]
    words = []
    for element in part["elements"]:
        _require(element["type"] == "text" and bool(element["text"]))
        text = plain_html(element["text"])
        words.append(f"<b>{text}</b>" if element.get("style", {}).get("bold") else text)
    return f"<{tag}>{''.join(words)}</{tag}>"


def _buttons(block: Json) -> list[ShownButton]:
    elements = block["elements"]
    _require(0 < len(elements) <= 25)
    _distinct([element["action_id"] for element in elements])
    for element in elements:
        _require(element["type"] == "button" and size(element.get("value", "")) <= 2000)
        _require(element.get("style", "primary") in ("primary", "danger"))
    place = {"block_id": block.get("block_id", "b0")}
    return [
        ShownButton(plain(each["text"], 75), each | place, each.get("style", ""))
        for each in elements
    ]


def _input(block: Json) -> ShownInput:
    element = block["element"]
    kind = _INPUTS[element["type"]]
    shown = ShownInput(plain(block["label"], 2000), kind, data=block)
    shown.required = not block.get("optional")
    if kind in ("text", "number"):
        _require(kind == "text" or "is_decimal_allowed" in element)
        shown.default = [element["initial_value"]] if "initial_value" in element else []
        return shown
    offered = element["options"]
    _require(0 < len(offered) <= 100)
    first = element.get("initial_option")
    initial = [first] if first else element.get("initial_options", [])
    _require(all(size(each["value"]) <= 150 for each in offered))
    _require(all(each in offered for each in initial))
    shown.choices = [plain(each["text"], 75) for each in offered]
    shown.default = [each["text"]["text"] for each in initial]
    return shown
