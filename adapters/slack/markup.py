"""How text is written for Slack."""

import html
import re

from adapters.markdown import Markup
from adapters.markdown.commonmark import Markdown

# <!channel>, <@U…> and <#C…>. Slack may find them in code too, and behind an entity.
_PINGS = re.compile(r"(<|&lt;)(?=[!@#])")


class _Text(Markup):
    def escape(self, text: str) -> str:
        return html.escape(text, quote=False)


MARKDOWN = Markdown(pings=_PINGS)
"""For `markdown_text` and the markdown block."""

PLAIN = _Text()
"""For `text`, with mrkdwn off."""
