"""A simulated chat as text for a terminal."""

import itertools
import re
from collections.abc import Iterator

from rich.text import Text

from gateway.simulators.display import visible_text
from gateway.simulators.room import Room, Shown
from gateway.terminal.escapes import harmless

_LIST_TAG = re.compile(r'<(/?)(ul|ol|li)(?: start="(\d+)")?>\n?')
_MARKS = {"running": "…", "done": "✓", "failed": "✗"}


def transcript(title: str, room: Room) -> Text:
    text = Text.assemble((f"{title} (simulated)", "dim"))
    for message in room.messages:
        name, colour = (message.author.name, "cyan") if message.author else ("Threadline", "green")
        text.append(f"\n\n{name}\n", f"bold {colour}")
        lines = harmless("\n".join(_lines(message))).split("\n")
        text.append("\n".join(f"  {line}".rstrip() for line in lines))
    if room.typing:
        text.append("\n\nThreadline is typing…", "dim")
    return text


def _lines(message: Shown) -> Iterator[str]:
    for task in message.tasks.values():
        yield f"{_MARKS[task.status]} {task.title}"
    if words := _words(message.html):
        yield words
    for file in message.files:
        yield f"[File: {file.name}, {len(file.data):,} bytes]"
    for field in message.inputs:
        yield f"{field.label}: {' / '.join(field.choices or field.default) or '____'}"
    if message.buttons:
        yield " ".join(f"[ {button.label} ]" for button in message.buttons)


def _words(html: str) -> str:
    lists: list[Iterator[str]] = []

    def marker(tag: re.Match[str]) -> str:
        match tag[1], tag[2]:
            case "", "ul":
                lists.append(itertools.repeat("• "))
            case "", "ol":
                lists.append(map("{}. ".format, itertools.count(int(tag[3] or 1))))
            case "", "li" if lists:
                return "  " * (len(lists) - 1) + next(lists[-1])
            case "/", "ul" | "ol" if lists:
                lists.pop()
                return "" if lists else "<br>"
        return tag[0]

    html = re.sub(r"</t[dh]>\s*(?=<t[dh])", " | ", _LIST_TAG.sub(marker, html))
    html = re.sub(r"(</(?:p|pre|table|h\d)>)\n?", r"\1<br>", html)
    html = html.replace("</thead><tbody>\n", "")
    return re.sub(r"\n{3,}", "\n\n", visible_text(html))
