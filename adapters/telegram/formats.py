"""The three ways in which text is sent, best first, and the parameters that carry each."""

from typing import Any

from telegram.constants import MessageLimit, ParseMode

from adapters.contract.chat import Content
from adapters.markdown import Format, utf8_size, utf16_size
from adapters.telegram import markup

_NO_PREVIEW = {"is_disabled": True}


# The limit is stated in characters. Bytes are within it however the server counts.
RICH = Format(markup.RICH, 32_768, utf8_size)
HTML = Format(markup.HTML, MessageLimit.MAX_TEXT_LENGTH, utf16_size)
PLAIN = Format(markup.PLAIN, MessageLimit.MAX_TEXT_LENGTH, utf16_size)


def is_rich(content: Content) -> bool:
    return content.format.markup is RICH.markup


def text_parameters(content: Content, *, draft: bool = False) -> dict[str, Any]:
    if is_rich(content):
        return {"rich_message": {"markdown": content.text, "skip_entity_detection": True}}
    html = content.format.markup is HTML.markup
    return {
        "text": content.text,
        "parse_mode": ParseMode.HTML if html else None,
        "link_preview_options": None if draft else _NO_PREVIEW,
    }
