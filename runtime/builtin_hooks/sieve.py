"""Mask and refuse in a text that arrives in pieces, with the result of doing so all at once."""

import asyncio
import time
from collections.abc import Sequence

from runtime.builtin_hooks.rules import Rule, Span
from runtime.errors import Failure, RunFailure
from runtime.masking import MASK

_LOOKBEHIND = 256
_SHORT = 256
_SLICE = 16_000
_INLINE_SECONDS = 0.01
_THREAD_SECONDS = 2


class Denied(Exception):
    pass


class Sieve:
    """Only text that may still turn out to be part of a match is held back."""

    def __init__(self, rules: Sequence[Rule], *, refuses: bool) -> None:
        """Unless it `refuses`, what a rule denies is masked like the rest."""
        self._rules = rules
        self._refuses = refuses
        self._text = ""
        """Some text that was let through, for patterns that look behind, then all that is held."""
        self._passed = 0
        self._doubts = [0] * len(rules)
        self._spans: list[Span] = []
        self._masked_to = -1
        self._unscanned: list[str] = []
        self._unscanned_size = 0
        self._rest_at = time.thread_time() + _INLINE_SECONDS

    async def feed(self, piece: str, *, ended: bool = False) -> str:
        """What may be shown now. Raises `Denied`."""
        shown, at = [], 0
        while len(piece) - at > _SLICE:
            shown.append(await self._take(piece[at : at + _SLICE], ended=False))
            at += _SLICE
        return "".join([*shown, await self._take(piece[at:], ended=ended)])

    async def _take(self, piece: str, *, ended: bool) -> str:
        # Neither a long text nor a burst of short ones may keep the event loop to itself.
        if time.thread_time() > self._rest_at:
            await asyncio.sleep(0)
            self._rest_at = time.thread_time() + _INLINE_SECONDS
        self._unscanned.append(piece)
        self._unscanned_size += len(piece)
        held = len(self._text) - self._passed
        # Held text is scanned again each time, so a long stretch waits to grow by a quarter.
        if not ended and held > _SHORT and self._unscanned_size < held // 4:
            return ""
        self._text += "".join(self._unscanned)
        self._unscanned, self._unscanned_size = [], 0
        scans = await self._scan_in_time(ended)
        for rule, (spans, _) in zip(self._rules, scans, strict=True):
            if spans and rule.denies and self._refuses:
                raise Denied
            self._spans += spans
        self._doubts = [doubt for _, doubt in scans]
        shown = self._release(min(self._doubts, default=len(self._text)))
        self._forget(self._passed - _LOOKBEHIND)
        return shown

    async def _scan_in_time(self, ended: bool) -> list[tuple[list[Span], int]]:
        def scan(seconds: float) -> list[tuple[list[Span], int]]:
            deadline = time.thread_time() + seconds
            return [
                rule.scan(self._text, at, ended=ended, deadline=deadline)
                for rule, at in zip(self._rules, self._doubts, strict=True)
            ]

        try:
            return scan(_INLINE_SECONDS)
        except TimeoutError:
            pass
        try:
            return await asyncio.to_thread(scan, _THREAD_SECONDS + len(self._text) / 200_000)
        except TimeoutError:
            reason = "a guardrail's pattern took too long. Bound its repeats, as in \\w{1,64}"
            raise RunFailure(Failure.FAILED, reason) from None

    def _release(self, settled: int) -> str:
        pieces = []
        for start, end in sorted(span for span in self._spans if span[0] < settled):
            # Finds that touch or overlap share one mask.
            if start > self._masked_to:
                pieces += [self._text[self._passed : start], MASK]
            self._passed = self._masked_to = max(self._passed, end)
        self._spans = [span for span in self._spans if span[0] >= settled]
        pieces.append(self._text[self._passed : settled])
        self._passed = max(self._passed, settled)
        return "".join(pieces)

    def _forget(self, count: int) -> None:
        count = min(count, min(self._doubts, default=count) - _LOOKBEHIND)
        if count > 0:
            self._text = self._text[count:]
            self._passed -= count
            self._masked_to -= count
            self._doubts = [at - count for at in self._doubts]
            self._spans = [(start - count, end - count) for start, end in self._spans]
