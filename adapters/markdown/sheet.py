"""One message as written so far, and the best place to end it."""

from bisect import bisect_left
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from adapters.markdown.format import Format
from adapters.markdown.runs import Run, cluster_start
from adapters.markdown.writer import State, Writer


class Seam(IntEnum):
    CHARACTER = 0
    WORD = 1
    LINE = 2
    BLOCK = 3


# A better seam is worth only so much of a message, since some platforms bill for each.
_LEAST_FILL = {Seam.BLOCK: 0.85, Seam.LINE: 0.7, Seam.WORD: 0.5}


class Cut(NamedTuple):
    """After this many characters of the run at `place`."""

    place: int
    length: int


class Sheet:
    def __init__(self, format: Format, writer: Writer) -> None:
        self.format = format
        self.writer = writer
        self.text = ""
        """With nothing closed."""
        self.runs: list[Run] = []
        """From the last one that is fixed."""
        self.fixed = 0
        """How many of `runs` can no longer be taken back or cut."""
        self._states = [State()]  # before each run, and after the last
        self._lengths = [0]

    @property
    def is_blank(self) -> bool:
        shows = (run.text.strip() or run.kind == "empty" for run in self.runs)
        return not (self.fixed or (self.text and any(shows)))

    def add(self, runs: list[Run]) -> None:
        write, state, length = self.writer.write, self._states[-1], self._lengths[-1]
        pieces = []
        for run in runs:
            piece, state = write(state, run)
            length += len(piece)
            pieces.append(piece)
            self._states.append(state)
            self._lengths.append(length)
        self.runs += runs
        self.text += "".join(pieces)

    def revise(self, resumed: Run) -> None:
        state = self._states[-1]
        self._states[-1] = self.writer.revise(state, resumed)
        if self._states[-1] is not state and self.fill() > 1:  # no room for its new ending
            self._states[-1] = state

    def fix(self) -> None:
        """The text so far stays in this message, so all of its runs but the last are let go."""
        del self.runs[:-1], self._states[:-2], self._lengths[:-2]
        self.fixed = 1

    def take_back(self, count: int) -> None:
        """Keep only the first `count` runs."""
        del self.runs[count:], self._states[count + 1 :], self._lengths[count + 1 :]
        self.text = self.text[: self._lengths[-1]]

    def closed(self) -> str:
        return self.text + self.writer.ending(self._states[-1])

    def fill(self, cut: Cut | None = None) -> float:
        """The share of the message that is used, if it ends at `cut` or else as it is."""
        text, state = self._until(cut) if cut else (self.text, self._states[-1])
        size = self.format.size(text + self.writer.ending(state))
        return max(size / self.format.limit, state.blocks / self.format.markup.max_blocks)

    def ended(self, cut: Cut) -> tuple[str, Run]:
        """The message if it ends at `cut`, and its last run."""
        text, state = self._until(cut)
        return text + self.writer.ending(state), self.runs[cut.place].head(cut.length)

    def first_character(self) -> Cut:
        index = min(bisect_left(self._lengths, 1), len(self.runs)) - 1
        run = self.runs[index]
        return (
            Cut(index, len(run.text) - len(run.text.lstrip()) + 1)
            if run.divisible
            else self._after(index)
        )

    def best_cut(self) -> Cut:
        """Where to end a message that has overflowed."""
        furthest = self._furthest()
        for seam, least in _LEAST_FILL.items():
            cut = self.last_seam(seam, furthest)
            if cut and least <= self.fill(cut) <= 1:
                return cut
        return furthest

    def last_seam(self, seam: Seam, within: Cut | None = None) -> Cut | None:
        """The last seam at least this good that takes nothing back and leaves some text."""
        for cut in self._seams(seam, within or self._after(len(self.runs) - 1)):
            return cut if self._lengths[cut.place + 1] else None
        return None

    def last_cluster(self) -> Cut | None:
        """Before the last character, to which more may yet be joined."""
        run = self.runs[-1]
        length = cluster_start(run.text, len(run.text) - 1)
        usable = run.divisible and length > 0 and len(self.runs) > self.fixed
        return Cut(len(self.runs) - 1, length) if usable else None

    def _seams(self, seam: Seam, within: Cut) -> Iterator[Cut]:
        runs = self.runs
        for index in range(within.place, max(self.fixed - 2, -1), -1):
            run = runs[index]
            length = within.length if index == within.place else len(run.text)
            followed = length >= len(run.text) and index + 1 < len(runs)
            if followed and _seam_between(run, runs[index + 1]) >= seam:
                yield self._after(index)
            if index >= self.fixed and run.divisible and not run.in_header and seam < Seam.BLOCK:
                at = run.text.rfind("\n", 0, length + 1)
                if seam == Seam.WORD:
                    at = max(at, run.text.rfind(" ", 0, length + 1))
                if at > 0 and run.text[:at].strip():
                    yield Cut(index, at)

    def _furthest(self) -> Cut:
        """The most that fits, and at least one character."""
        whole = range(self.fixed, len(self.runs))
        index = self.fixed + bisect_left(whole, True, key=lambda i: self.fill(self._after(i)) > 1)
        index = min(index, len(self.runs) - 1)
        run = self.runs[index]
        has_text = self._lengths[index] > 0
        if run.divisible:
            lengths = range(1, len(run.text))
            most = bisect_left(lengths, True, key=lambda n: self.fill(Cut(index, n)) > 1)
            cut = Cut(index, cluster_start(run.text, most) or (0 if has_text else most))
            if run.text[: cut.length].strip() and self.fill(cut) <= 1:
                return cut
        return self._after(index - 1) if has_text else self.first_character()

    def _after(self, index: int) -> Cut:
        return Cut(index, len(self.runs[index].text))

    def _until(self, cut: Cut) -> tuple[str, State]:
        index, run = cut.place, self.runs[cut.place]
        if cut.length >= len(run.text):
            return self.text[: self._lengths[index + 1]], self._states[index + 1]
        piece, state = self.writer.write(self._states[index], run.head(cut.length))
        return self.text[: self._lengths[index]] + piece, state


def _seam_between(run: Run, following: Run) -> Seam:
    if following.first:
        return Seam.WORD if run.block.kind == "heading" else Seam.BLOCK
    if run.in_header or following.kind == "target":
        return Seam.CHARACTER
    if "\n" in following.gap:
        return Seam.LINE
    return Seam.WORD if following.gap or following.column != run.column else Seam.CHARACTER
