"""The rules of reply buttons and lists."""

from collections.abc import Callable

from gateway.simulators.meta.graph import Json, require
from gateway.simulators.room import ShownButton

type Text = Callable[[object, str, int], str]
"""Returns a parameter's text, or refuses it for being empty or over a limit."""


def draw(interactive: Json, text: Text) -> tuple[str, list[ShownButton]]:
    """The body and the buttons. Each button's data is the `interactive` of a tap on it."""
    kind, action = interactive["type"], interactive["action"]
    require(kind in ("button", "list"), "Invalid interactive type")
    body = text(interactive["body"]["text"], "body.text", 1024 if kind == "button" else 4096)
    options = _replies(action, text) if kind == "button" else _rows(action, text)
    require(len({each["id"] for each in options}) == len(options), "Duplicate id", 131009)
    reply = f"{kind}_reply"
    return body, [ShownButton(each["title"], {"type": reply, reply: each}) for each in options]


def _replies(action: Json, text: Text) -> list[Json]:
    require(all(each["type"] == "reply" for each in action["buttons"]), "Invalid button type")
    replies = [each["reply"] for each in action["buttons"]]
    require(1 <= len(replies) <= 3, "Invalid buttons count", 131009)
    for reply in replies:
        text(reply["id"], "id", 256)
    titles = {text(reply["title"], "title", 20) for reply in replies}
    require(len(titles) == len(replies), "Duplicate button title", 131009)
    return replies


def _rows(action: Json, text: Text) -> list[Json]:
    text(action["button"], "button", 20)
    for section in action["sections"]:
        text(section["title"], "title", 24)
    rows = [row for section in action["sections"] for row in section["rows"]]
    require(1 <= len(rows) <= 10, "Invalid rows count", 131009)
    for row in rows:
        text(row["id"], "id", 200)
        text(row["title"], "title", 24)
        if "description" in row:
            text(row["description"], "description", 72)
    return rows
