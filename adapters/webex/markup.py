"""How text is written for Webex."""

import re

from adapters.markdown.commonmark import EVERY_TAG, Markdown

# <@all>, <@personEmail:…> and <spark-mention> are broken in code too. Webex has no tables.
MARKDOWN = Markdown(
    pings=re.compile(r"(<)(?=@|spark-mention)", re.IGNORECASE), tags=EVERY_TAG, max_columns=0
)
