"""Text with no markup at all."""

from adapters.markdown.markup import Markup

PLAIN = Markup()
