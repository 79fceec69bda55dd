"""Plain strings in Slack's fields: short enough, and unable to ping."""

import re

from adapters.labels import shorten
from adapters.markdown import literal, render, utf8_size
from adapters.slack.markup import PLAIN


def clipped(text: str, limit: int) -> str:
    """Within `limit` UTF-8 bytes, the safe reading of Slack's "characters"."""
    return shorten(text, limit, utf8_size)


def inert(text: str) -> str:
    """For fields that are shown as they are: a zero-width space breaks every mention."""
    return re.sub("<(?=[!@#])", "<\u200b", text)


def escaped(text: str) -> str:
    """For a message's `text`, within what `chat.update` takes."""
    return clipped(render(literal(text), PLAIN), 4000)
