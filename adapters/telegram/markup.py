"""How text is written for Telegram."""

import re

from adapters.markdown import Markup
from adapters.markdown.commonmark import EVERY_TAG, Markdown
from adapters.markdown.markup import NOTHING, Wrap
from adapters.markdown.runs import Block
from adapters.markdown.tagged import Tagged, tag

# Telegram finds @name, /command and tg:// links in any text, but not within a web address.
_PINGS = re.compile(
    r"https?://[a-z0-9.-]+\.[a-z]{2,}/[\w/@.~%?=&#+-]*"
    r"|((?<![a-z0-9_])@(?=[a-z0-9_])|(?<![\w/<>])/(?=[a-z0-9_]++(?!/))|tg:(?=/))",
    re.IGNORECASE,
)


class _Html(Tagged):
    def code_block(self, block: Block) -> Wrap:
        if not block.language:
            return tag("pre")
        return Wrap(f'<pre><code class="language-{block.language}">', "</code></pre>")

    def quote(self, nested: bool) -> Wrap:
        return NOTHING if nested else tag("blockquote")


RICH = Markdown(
    tags=EVERY_TAG,
    # Formulas, ==marks==, ||spoilers|| and [^footnotes].
    extensions=re.compile(r"\$|=(?<===)|\|(?<=\|\|)|\^(?<=\[\^)"),
    max_columns=20,
    # Of 16 levels, a list and its item may each take one, and the text inside some more.
    max_depth=5,
    max_blocks=500,
)
"""For `rich_message.markdown`, sent with `skip_entity_detection`."""

HTML = _Html(pings=_PINGS, pings_in_code=False)
"""For `parse_mode` HTML."""

PLAIN = Markup(pings=_PINGS)
"""For text without a `parse_mode`."""
