"""What the markups that are made of HTML tags have in common."""

import html
from collections.abc import Mapping
from typing import ClassVar

from adapters.markdown.markup import Markup, Wrap
from adapters.markdown.runs import Span, Style


def tag(name: str, attributes: str = "") -> Wrap:
    return Wrap(f"<{name} {attributes}>" if attributes else f"<{name}>", f"</{name}>")


class Tagged(Markup):
    styles: ClassVar[Mapping[Style, Wrap]] = {
        "strong": tag("b"),
        "emphasis": tag("i"),
        "strike": tag("s"),
        "code": tag("code"),
    }

    def escape(self, text: str) -> str:
        return html.escape(text, quote=False)

    def span(self, span: Span) -> Wrap:
        if span.style == "link":
            return tag("a", f'href="{html.escape(span.detail)}"')
        return self.styles[span.style]
