"""Draw a message's markup as safe HTML, and read that as a person would."""

import html
import re

import pyromark

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
_HARMLESS_TAGS = {
    *("p", "br", "hr", "b", "strong", "i", "em", "u", "s", "del", "code", "pre", "blockquote"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "a"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}
_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]*)\b([^<>]*)>|[<>]")
_KEPT_ATTRIBUTE = re.compile(r'\b(href="https?://[^"]*"|start="\d+")')


def plain_html(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def markdown_html(source: str) -> str:
    return safe_html(pyromark.html(source, options=_OPTIONS))


def safe_html(markup: str) -> str:
    """Rebuild the harmless tags, and show every other as text."""

    def rebuild(match: re.Match[str]) -> str:
        name = (match[2] or "").lower()
        if name not in _HARMLESS_TAGS:
            return html.escape(match[0])
        attribute = _KEPT_ATTRIBUTE.search(match[3])
        return f"<{match[1]}{name}{' ' + attribute[1] if attribute else ''}>"

    return _TAG.sub(rebuild, markup)


def visible_text(markup: str) -> str:
    """The words of HTML from this module, with one line for each block and no invisible marks."""
    markup = re.sub(r"</t[dh]>\s*", " ", markup)
    markup = re.sub(r"<br>\n?|</(p|pre|li|tr|h\d|blockquote)>\n?", "\n", markup)
    text = html.unescape(re.sub(r"<[^>]*>", "", markup))
    return re.sub("[\u200b\u2060]", "", text).strip()
