"""Webex's Markdown: no tables, and a lone newline is only a space."""

import re

import pyromark

from gateway.simulators.display import safe_html

_BLOCK = r"</?(?:p|ul|ol|li|h\d|blockquote|hr|br)\b[^<>]*>"
_NEWLINES = re.compile(rf"(?s)(\n?<pre>.*?</pre>\n?|\n?{_BLOCK}\n?)|\n")
_CODE = re.compile(r"(?s)<code\b.*?</code>")
# Stands for `<@`, which the parser would make look like its harmless escaped form.
_MENTION = "\ue000"
_PING = re.compile(
    rf"{_MENTION}(all|personEmail:[^|&]+|personId:[^|&]+)|<(spark-mention)|<img\b[^>]*src=\"([^\"]*)"
)


def _html(markdown: str) -> str:
    return pyromark.html(markdown, options=pyromark.Options.ENABLE_STRIKETHROUGH)


def display(markdown: str) -> str:
    return safe_html(_NEWLINES.sub(lambda match: match[1] or " ", _html(markdown)))


def pings(markdown: str) -> list[str]:
    """Whom the text notifies, and the images that clients would load for it."""
    if "<" not in markdown and "![" not in markdown:
        return []
    outside_code = _CODE.sub("", _html(markdown.replace("<@", _MENTION)))
    return ["".join(groups) for groups in _PING.findall(outside_code)]
