from adapters.markdown.format import Markup

PLAIN = Markup()
