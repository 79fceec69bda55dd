"""What the tables of threadline.toml are made of."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right ones."""
    names = list(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {close[0]}?"
    return f"The choices are: {', '.join(names)}." if names else "There are none."


def checked_name(name: str) -> str:
    """Names become parts of paths, stored keys and tool names, and are typed in chats."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,31}", name):
        raise ValueError("a name is 1 to 32 lower-case letters, digits, hyphens or underscores")
    return name


def _ids(value: object) -> list[str]:
    words = []
    for each in value if isinstance(value, list | tuple) else [value]:
        # As a number, a Slack thread's 1700000000.000100 would lose digits.
        if isinstance(each, bool) or not isinstance(each, str | int):
            raise ValueError("write each entry in quotes")
        words += str(each).replace(",", " ").split()
    return words


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a whole address that starts with http:// or https://")
    if parts.password:
        raise ValueError("must not hold a password, which would be a secret in the file")
    return url


Name = Annotated[str, AfterValidator(checked_name)]
Ids = Annotated[tuple[str, ...], BeforeValidator(_ids)]
"""A list, or one entry alone."""
Address = Annotated[str, AfterValidator(_address)]
Text = Annotated[str, Field(min_length=1)]
