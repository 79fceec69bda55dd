"""Fit button labels into Meta's short titles."""

from collections.abc import Sequence

from adapters.contract.prompts import Button
from adapters.markdown import utf16_size


def shorten(label: str, limit: int) -> str:
    if utf16_size(label) <= limit:
        return label
    return label.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def titles(buttons: Sequence[Button], limit: int) -> list[str]:
    """One for each button. They are numbered if any would otherwise be empty or alike."""
    labels = [" ".join(button.label.split()) for button in buttons]
    short = [shorten(label, limit) for label in labels]
    if all(short) and len(set(short)) == len(short):
        return short
    return [shorten(f"{number}. {label}", limit) for number, label in enumerate(labels, 1)]
