"""WhatsApp's markup, as its apps draw it."""

import html
import re

_TAGS = {"*": "b", "_": "i", "~": "s"}
_BLOCK = re.compile(r"```(.+?)```", re.DOTALL)
_CODE = re.compile(r"(?<![\w`])`([^`\n]+)`(?![\w`])")
# A mark counts only at the edge of a word, with no space on its inner side.
_STYLE = re.compile(
    r"(?<![^\W_])([*_~])(?![\s\u200b\u2060]|\1)(.+?)(?<![\s\u200b\u2060])\1(?![^\W_])"
)
_KEPT = re.compile("<(\\d+)>")


def whatsapp_html(body: str) -> str:
    kept: list[str] = []

    def keep(markup: str) -> str:
        kept.append(markup)
        return f"<{len(kept) - 1}>"

    def block(match: re.Match[str]) -> str:
        if "\n" not in match[1]:
            return keep(f"<code>{match[1]}</code>")
        code = match[1].removeprefix("\n").removesuffix("\n")
        return keep(f"<pre>{code}</pre>")

    text = _BLOCK.sub(block, html.escape(body))
    text = _CODE.sub(lambda match: keep(f"<code>{match[1]}</code>"), text)
    text = "<br>".join(map(_line, text.split("\n")))
    while _KEPT.search(text):
        text = _KEPT.sub(lambda match: kept[int(match[1])], text)
    return text.replace("</blockquote><br><blockquote>", "<br>")


def _line(line: str) -> str:
    if line.startswith("&gt; "):
        return f"<blockquote>{_styled(line.removeprefix('&gt; '))}</blockquote>"
    return f"• {_styled(line[2:])}" if line.startswith(("- ", "* ")) else _styled(line)


def _styled(text: str) -> str:
    return _STYLE.sub(
        lambda match: "<{0}>{1}</{0}>".format(_TAGS[match[1]], _styled(match[2])), text
    )
