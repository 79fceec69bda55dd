"""How text is written for Teams."""

from adapters.markdown.commonmark import EVERY_TAG, Markdown

# Teams honours some HTML, <at> and <quoted> among it.
MARKDOWN = Markdown(tags=EVERY_TAG)
