"""Cut a growing answer into messages."""

import asyncio
import re
import sys
import time
from dataclasses import dataclass, replace

from adapters.markdown.dialect import clean
from adapters.markdown.format import Format
from adapters.markdown.mark import START, Mark, mark_after
from adapters.markdown.markup import Markup
from adapters.markdown.reader import REACH, Policy, read
from adapters.markdown.runs import Block, Run
from adapters.markdown.sheet import Cut, Seam, Sheet
from adapters.markdown.writer import Writer

_FIRST_WINDOW = 512
_WINDOW = 4096
_NEVER_CUT = 0.4  # the fill below which no seam is worth ending a message at
_UNSPACED = 40  # characters without a space, after which a stream stops waiting for one


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    """Rendered, valid and within the limit. Empty while there is nothing to show."""
    end: Mark
    """Where the next message would start if this one ended as it is now."""
    full: bool
    """This message is settled for good, and the rest of the answer starts at `end`."""


class Pager:
    """Renders one message of an answer, again and again as the answer grows.

    With `append_only`, the text of each page begins with the text of every earlier one.
    """

    def __init__(self, format: Format, start: Mark = START, *, append_only: bool = False) -> None:
        self._format = format
        self._start = self._mark = start  # what lies before the mark is never parsed again
        self._append_only = append_only
        self._sheet = Sheet(format, Writer(format.markup, append_only=append_only))
        self._full: Page | None = None
        # A stream cannot take text back, so from this fill on it looks for a place to end.
        self._nearly_full = max(0.6, min(0.9, 1 - 2 * _UNSPACED / format.limit))

    def page(self, source: str, *, final: bool, wrap_up: bool = False) -> Page:
        """`source` is the whole answer so far; each call's begins with the previous one's.

        `final` says that it is complete. `wrap_up` asks for a full page at the first good split
        point that takes nothing back, however much room is left.
        """
        if self._full:
            return self._full
        sheet, before = self._sheet, self._mark
        draft, fill = self._advance(source, final, whole_words=not self._append_only)
        if final and sheet.is_blank and self._start.offset == 0:
            sheet.take_back(sheet.fixed)
            sheet.add(_as_written(source))
            fill = sheet.fill()
        if fill > 1:
            return self._overflow(source, final)
        if final:
            return Page("" if sheet.is_blank else sheet.closed(), Mark(len(source)), False)
        if wrap_up and (cut := self._early_cut(source)):
            return self._end(source, cut)
        if not self._append_only:
            if fill < _NEVER_CUT and not sheet.is_blank:
                sheet.fix()
            return self._with_draft(source, draft)

        if fill >= self._nearly_full:
            cut = sheet.last_seam(Seam.LINE)
            if cut and self._nearly_full <= sheet.fill(cut) <= 1:
                return self._end(source, cut)
            sheet.take_back(sheet.fixed)
            self._mark = before
            if self._advance(source, final, whole_words=True)[1] > 1:
                return self._overflow(source, final)
        if sheet.is_blank:
            return Page("", self._start, False)
        sheet.fix()
        return Page(sheet.text, self._mark, False)

    async def next_page(self, source: str, *, final: bool, wrap_up: bool = False) -> Page:
        """`page`, in a thread when so much text is new that it would hold up the event loop."""
        if self._full or len(source) - self._mark.offset <= _WINDOW:
            return self.page(source, final=final, wrap_up=wrap_up)
        return await asyncio.to_thread(self.page, source, final=final, wrap_up=wrap_up)

    def _advance(self, source: str, final: bool, *, whole_words: bool) -> tuple[list[Run], float]:
        """Write what is settled, until it overflows. Returns the unsettled rest, and the fill."""
        sheet, markup, window = self._sheet, self._format.markup, _FIRST_WINDOW
        while True:
            mark = self._mark
            stop = mark.offset + window
            last = stop >= len(source)
            policy = Policy(self._append_only and last, markup, whole_words or not last)
            reading = read(source, mark, stop, final and last, policy)
            if reading.resumed:
                sheet.revise(reading.resumed)
            sheet.add(reading.settled)
            self._mark = reading.mark
            fill = sheet.fill()
            if last or fill > 1:
                return reading.draft, fill
            if window >= _WINDOW:
                # This much is rendered in a thread. The parser lets go of the GIL too briefly for
                # the event loop to take it, yet often enough that the loop never demands it.
                time.sleep(0.00001)
            stuck = reading.mark.offset - mark.offset < window - REACH or reading.mark == mark
            window = window * 2 if stuck else min(window * 2, _WINDOW)

    def _overflow(self, source: str, final: bool) -> Page:
        sheet = self._sheet
        if not sheet.fixed and not sheet.writer.bare and sheet.fill(sheet.first_character()) > 0.5:
            writer = Writer(self._format.markup, append_only=self._append_only, bare=True)
            self._sheet, self._mark = Sheet(self._format, writer), self._start
            return self.page(source, final=final)
        return self._end(source, sheet.best_cut())

    def _early_cut(self, source: str) -> Cut | None:
        sheet = self._sheet
        if sheet.is_blank:
            return None
        end = self._mark.offset
        everything = Cut(len(sheet.runs) - 1, len(sheet.runs[-1].text))
        cut = sheet.last_seam(Seam.LINE) if self._append_only else None
        if not cut and source[end : end + 1].isspace() and not sheet.runs[-1].in_header:
            return everything
        cut = cut or sheet.last_seam(Seam.WORD)
        if not cut and end >= _UNSPACED and len(source[end - _UNSPACED : end].split()) == 1:
            cut = sheet.last_cluster()
        return cut if cut and sheet.fill(cut) <= 1 else None

    def _end(self, source: str, cut: Cut) -> Page:
        text, last = self._sheet.ended(cut)
        self._full = Page(text, mark_after(last, source), True)
        return self._full

    def _with_draft(self, source: str, draft: list[Run]) -> Page:
        sheet = self._sheet
        settled = len(sheet.runs)
        sheet.add(draft)
        if sheet.is_blank:
            page = Page("", self._start, False)
        elif not draft:
            page = Page(sheet.closed(), self._mark, False)
        elif sheet.fill() <= 1:
            page = Page(sheet.closed(), mark_after(draft[-1], source), False)
        elif sheet.fill(cut := sheet.best_cut()) <= 1:
            text, last = sheet.ended(cut)
            page = Page(text, mark_after(last, source), False)
        else:
            page = Page("", self._start, False)
        sheet.take_back(settled)
        return page


def render(source: str, markup: Markup) -> str:
    """A whole text at once, with no limit."""
    unlimited = Format(replace(markup, max_blocks=sys.maxsize), sys.maxsize, len)
    return Pager(unlimited).page(source, final=True).text


def _as_written(source: str) -> list[Run]:
    """For an answer such as `#`, which as Markdown shows nothing."""
    block = Block("paragraph", 0, (), 0)
    words = re.finditer(r"\S+", clean(source[:REACH]))
    return [
        Run("text", word.start(), word.end(), word[0], " ", block, not index, (), 0)
        for index, word in enumerate(words)
    ]
