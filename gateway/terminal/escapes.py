"""Text from elsewhere, made safe to print."""

import re

from gateway.logs import redact

# Control characters, the marks that reorder text, and halves of characters.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """With whatever a terminal would obey spelled out instead."""
    return _UNSAFE.sub(lambda character: ascii(character[0])[1:-1], text)


def printable(text: str) -> str:
    """A name or an error from elsewhere, as one line with no secrets and no controls."""
    return "".join(each if each.isprintable() else " " for each in redact(text))
