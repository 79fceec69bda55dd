"""Activities that carry text."""

from adapters.markdown import Format, utf16_size
from adapters.payload import Json
from adapters.teams.markup import MARKDOWN

# Microsoft documents both 100 KB and 40 KB for a message, in UTF-16. This fits the smaller.
FORMAT = Format(MARKDOWN, 18_000, utf16_size)

_AI_LABEL = {
    "type": "https://schema.org/Message",
    "@type": "Message",
    "@context": "https://schema.org",
    "@id": "",
    "additionalType": ["AIGeneratedContent"],
}


def answer(markdown: str) -> Json:
    return {"text": markdown, "textFormat": "markdown", "entities": [_AI_LABEL]}


def plain(text: str) -> Json:
    """Tags and images are broken up too, as not every place that shows text heeds its format."""
    return {"text": text.replace("<", "<\u200b").replace("![", "!\u200b["), "textFormat": "plain"}
