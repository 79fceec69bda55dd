"""A step's text, with `{{name}}` for what came before it. Values are never read as templates."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{\{([\w. -]+)\}\}")


def placeholders(template: str) -> list[str]:
    return [name.strip() for name in _PLACEHOLDER.findall(template)]


def fill(template: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values[found[1].strip()], template)
