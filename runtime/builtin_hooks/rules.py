"""Patterns that can be matched in a text whose end has yet to come."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import regex

from runtime.masking import KNOWN_SECRET, is_secret_name

type Span = tuple[int, int]

_NAME_BEFORE = regex.compile(r"""(?r)((?:[\w-]+ )?[\w-]+)[*`\\"']{0,3}[ \t]{0,8}$""")
_NAME_CHARACTERS = 80
_IN_ADDRESS = r"://[^\s:/@]*+:(?P<hidden>[^\s/@]++)@"
# Markdown may stand between the name and the value, as in **Password:** `value`.
_VALUE_AFTER = (
    r"""[:=](?:\*\*|__)?[ \t]{0,16}+(?:"""
    r"""\\?"(?P<hidden>(?:[^"\\\n]|\\[^"\n]|\\"(?![,}]))++)"""
    r"""|'(?P<hidden>[^'\n]++)|`(?P<hidden>[^`\n]++)"""
    r"""|\*{0,2}+(?P<hidden>(?:(?:Bearer|Basic) )?[^\s"'`*=][^\s`]*+))"""
)


class Rule:
    """Where a pattern has a group named `hidden`, only that group is its find."""

    def __init__(
        self,
        pattern: str,
        flags: int = 0,
        *,
        denies: bool = False,
        applies: Callable[[str, int], bool] = lambda _text, _at: True,
    ) -> None:
        self.denies = denies
        self._whole = regex.compile(pattern, flags)
        # It can never match, so a partial search finds the first attempt that runs out of text.
        self._unfinished = regex.compile(rf"(?:{pattern})\Z[\s\S]", flags)
        self._group = "hidden" if "hidden" in self._whole.groupindex else 0
        self._applies = applies

    def scan(self, text: str, at: int, *, ended: bool, deadline: float) -> tuple[list[Span], int]:
        """The finds from `at` on that no further text can change, and where doubt begins."""
        spans = []
        doubt = len(text) if ended else self._doubt(text, at, deadline)
        for match in self._matches(self._whole, text, at, deadline) if doubt > at else ():
            if match.start() >= doubt:
                break
            start, end = match.span(self._group)
            if start < end:
                spans.append((start, end))
            if match.end() > doubt:
                doubt = self._doubt(text, match.end(), deadline)
        return spans, doubt

    def _doubt(self, text: str, at: int, deadline: float) -> int:
        first = next(self._matches(self._unfinished, text, at, deadline), None)
        return first.start() if first else len(text)

    def _matches(self, pattern: Any, text: str, at: int, deadline: float) -> Iterator[Any]:
        partial = pattern is self._unfinished
        while at < len(text):
            if (left := deadline - time.thread_time()) <= 0:
                raise TimeoutError
            match = pattern.search(text, at, partial=partial, timeout=left, concurrent=True)
            if not match:
                return
            at = match.start() + 1
            if self._applies(text, match.start()):
                yield match
                at = max(at, match.end())


def user_rule(pattern: str, *, denies: bool) -> Rule:
    try:
        rule = Rule(pattern, regex.IGNORECASE | regex.MULTILINE, denies=denies)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    if regex.fullmatch(pattern, ""):
        raise ValueError(f"{pattern!r} matches the empty text, and so every message")
    return rule


def secret_rules() -> list[Rule]:
    return [
        Rule(KNOWN_SECRET.pattern),
        Rule(_IN_ADDRESS),
        Rule(_VALUE_AFTER, applies=_follows_a_secrets_name),
    ]


def _follows_a_secrets_name(text: str, at: int) -> bool:
    name = _NAME_BEFORE.match(text[max(0, at - _NAME_CHARACTERS) : at])
    return bool(name and is_secret_name(name[1].strip("_")))
