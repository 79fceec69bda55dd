"""How Slack draws text, and whom it notifies."""

import html
import re

from gateway.simulators.display import markdown_html

_PING = re.compile(r"<(!(?:channel|here|everyone|subteam\^\w+)|@[UW]\w+)(?:\|[^<>]{0,80})?>")
_LONGEST_PING = 128
_BARE_PING = re.compile(r"(?<!\w)@(?:channel|here|everyone)\b")
_ADDRESS = re.compile(r"https?://[^\s<>|)]+")
_IMAGE = re.compile(r"&lt;img src=&quot;(https?://.*?)&quot;")
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_STYLES = {"*": "b", "_": "i", "~": "s", "`": "code"}
_STYLED = re.compile(r"(?<!\w)([*_~`])(\S(?:[^\n]{0,500}?\S)??)\1(?!\w)")


def encode(text: str) -> str:
    return html.escape(text, quote=False)


def text_html(text: str) -> str:
    """The `text` field with `mrkdwn` off: only tokens and three entities mean anything."""
    text = _TOKEN.sub(lambda match: match[2] or re.sub("^!", "@", match[1]), text)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return encode(text).replace("\n", "<br>")


def mrkdwn_html(text: str) -> str:
    def styled(match: re.Match[str]) -> str:
        return f"<{_STYLES[match[1]]}>{match[2]}</{_STYLES[match[1]]}>"

    return _STYLED.sub(styled, text_html(text))


def pings(text: str, seen: int = 0) -> list[str]:
    """The mentions that end after the first `seen` characters. Code does not shield them."""
    matches = _PING.finditer(text, max(0, seen - _LONGEST_PING))
    return [match[1] for match in matches if match.end() > seen]


def bare_pings(text: str) -> list[str]:
    """What Slack links by itself, where it is asked or allowed to."""
    return _BARE_PING.findall(text)


def addresses(text: str) -> list[str]:
    return _ADDRESS.findall(text)


def images(markdown: str) -> list[str]:
    if "![" not in markdown:
        return []
    return _IMAGE.findall(re.sub(r"(?s)<code>.*?</code>", "", markdown_html(markdown)))
