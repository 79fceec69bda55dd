"""Parse, check and draw a message's text: plain, HTML or rich Markdown."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyromark

from gateway.simulators.display import markdown_html, plain_html, safe_html
from gateway.simulators.room import ShownButton
from gateway.simulators.telegram.wire import bad_request

_TAGS = {
    *("b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre"),
    *("blockquote", "span", "tg-spoiler", "tg-emoji"),
}
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)(?:\s[^<>]*)?>|<")
_UNDRAWN = re.compile(r"</?(?:ins|strike|span|tg-[\w-]+)\b[^<>]*>")
_LITERAL = re.compile(r"<(code|pre|a)\b.*?</\1>", re.DOTALL)
_MENTION = re.compile(r"(?<!\w)@[A-Za-z0-9_]{3,32}\b")
_USER_LINK = re.compile(r"""<a href=["'](tg://user[^"']*)""")
_IMAGE = re.compile(r"""<(?:img|video|audio)\b[^<>]*\bsrc=["']([^"']*)""")
_ADDRESS = re.compile(r"""https?://[^\s<>"']+""")
_BUTTON = re.compile(r"<tg-button(?:\s[^<>]*)?>([^<]*)")
_BLOCK = re.compile(r"<(/?)(p|h\d|pre|hr|li|tr|ul|ol|table|blockquote)\b")
_ROW = re.compile(r"<thead>.*?</thead>", re.DOTALL)


@dataclass
class Text:
    body: str
    display: Callable[[str], str]
    rich: bool = False
    pings: list[str] = field(default_factory=list)
    buttons: list[ShownButton] = field(default_factory=list)
    """Made by markup within the text."""


def parse_text(given: Mapping[str, Any], length: Callable[[str], int], *, draft: bool) -> Text:
    body, mode = str(given.get("text", "")), str(given.get("parse_mode", "")).lower()
    if len(body.encode()) > 32_768:
        raise bad_request("text is too long")
    if mode not in ("", "html"):
        raise bad_request("unsupported parse_mode")
    if mode:
        _check_html(body)
    markup = body if mode else html.escape(body)
    words = _words(markup).strip()
    if not words and not draft:
        raise bad_request("message text is empty")
    if length(words) > 4096:
        raise bad_request("message is too long")
    pings = _mentions(markup) + _USER_LINK.findall(markup)
    if not draft and not given.get("link_preview_options", {}).get("is_disabled"):
        pings += _ADDRESS.findall(markup)[:1]
    return Text(body, _draw_html if mode else plain_html, pings=pings)


def parse_rich(rich: Any, *, draft: bool) -> Text:
    if not isinstance(rich, dict) or len(rich.keys() & {"markdown", "html", "blocks"}) != 1:
        raise bad_request("rich message must have exactly one of markdown, html and blocks")
    if not isinstance(body := rich.get("markdown"), str):
        raise bad_request("only Markdown is simulated in rich messages")
    if not body.strip():
        raise bad_request("rich message is empty")
    if len(body) > 32_768:
        raise bad_request("rich message is too long")
    markup = pyromark.html(body, options=pyromark.Options.ENABLE_TABLES)
    _check_blocks(markup)
    if "<tg-thinking" in markup and not draft:
        raise bad_request("can't parse rich message: thinking blocks are for drafts only")
    pings = _IMAGE.findall(markup) + _USER_LINK.findall(markup)
    if not rich.get("skip_entity_detection"):
        pings += _mentions(markup)
    buttons = [ShownButton(label) for label in _BUTTON.findall(markup)]
    return Text(body, markdown_html, rich=True, pings=pings, buttons=buttons)


def _check_html(body: str) -> None:
    opened: list[str] = []
    for match in _TAG.finditer(body):
        name = (match[2] or "").lower()
        if name not in _TAGS:
            raise bad_request(f'can\'t parse entities: Unsupported start tag "{name}"')
        if not match[1]:
            opened.append(name)
        elif not opened or opened.pop() != name:
            raise bad_request(f'can\'t parse entities: Unexpected end tag "{name}"')
    if opened:
        raise bad_request(f"can't parse entities: Can't find end tag for \"{opened[-1]}\"")


def _check_blocks(markup: str) -> None:
    blocks = depth = 0
    for closing, name in _BLOCK.findall(markup):
        blocks += not closing
        if name in ("ul", "ol", "blockquote"):
            depth += -1 if closing else 1
            if depth > 16:
                raise bad_request("can't parse rich message: blocks are nested too deeply")
    if blocks > 500:
        raise bad_request("rich message is too long: too many blocks")
    if any(row.count("</th>") > 20 for row in _ROW.findall(markup)):
        raise bad_request("can't parse rich message: too many table columns")


def _words(markup: str) -> str:
    return html.unescape(_TAG.sub("", markup))


def _mentions(markup: str) -> list[str]:
    return _MENTION.findall(_words(_LITERAL.sub(" ", markup))) if "@" in markup else []


def _draw_html(body: str) -> str:
    return safe_html(_UNDRAWN.sub("", body)).replace("\n", "<br>")
