"""Parse the next stretch of a growing answer, and tell what later text cannot change."""

import re
from typing import NamedTuple

from adapters.markdown.dialect import clean, disguise
from adapters.markdown.mark import Mark, mark_after
from adapters.markdown.markup import Markup
from adapters.markdown.parser import parse
from adapters.markdown.runs import Run, cluster_start

REACH = 3000
"""How many characters an open element may wait for its end. This bounds the cost of an update."""
_STREAM_REACH = 200  # where waiting hides the text
_TABLE_REACH = 1500
_LONGEST_WORD = 100
_HALF_A_FLAG = "\U0001f1e6"  # joins an emoji that is still waiting for its other half
_MOST_OPENERS = 12  # more than these are not markers at all

_PREFIX = r"(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*+"
_CONTAINERS = re.compile(_PREFIX)
_UNDECIDED_LINE = re.compile(
    _PREFIX + r"(?:[-+*_=|:~` \t\r]*+|#{1,6}[ \t]*|\d{1,9}[.)]?|```[^`]*+|`{4,}+[^`]*+|~~~.*)"
)
# Read backwards from the end: markers, and the beginnings of an entity or a closing `##`.
_UNDECIDED_END = re.compile(r"(?:\w{0,31}#?&|#+ )?[*_~`\\<!| \t]*")
_OPENER = re.compile(
    # Each choice begins with its marker, so that the search skips all other characters quickly.
    r"\*(?<![A-Za-z0-9*].)\*{0,2}(?=[^\s*])|_(?<!\w.)_{0,2}(?=[^\s_])"
    r"|~(?<![A-Za-z0-9~].)~(?=[^\s~])|`(?<!`.)(?:(?=[^\s`])|`{1,8}(?!`))"
)
_OPEN_LINK = re.compile(
    r"""(?:!?\[(?:[^\[\]]|\[[^\[\]]*+(?:\]|\Z)){0,300}+
          (?:\](?:\((?:[^\s()]|\([^\s()]*+(?:\)|\Z))*+(?:\ (?:"[^")]*+"?)?)?)?)?
       |<(?:h|ht|htt|https?|https?:/?|https?://[^\s<>]*+))\Z""",
    re.VERBOSE,
)


class Policy(NamedTuple):
    append_only: bool
    markup: Markup
    whole_words: bool


class Reading(NamedTuple):
    settled: list[Run]
    mark: Mark
    """After the settled runs."""
    draft: list[Run]
    """What follows them, as it looks for now."""
    resumed: Run | None
    """How the text just before this stretch reads now."""


def read(source: str, mark: Mark, stop: int, final: bool, policy: Policy) -> Reading:
    """Read from `mark` to `stop`; `final` says that the answer ends there."""
    skip = len(mark.reopen)
    text = mark.reopen + clean(source[mark.offset : stop])
    if not final:
        text = text[: max(skip, _decided(text))]
    disguised = disguise(text)
    runs = parse(text, disguised)
    settled = shown = len(text)
    if runs and not final:
        runs, settled, shown = _unfinished(text, disguised, runs, skip, policy)

    old, new = _divide(runs, skip)
    done, draft = _divide(new, settled)
    draft = _divide(draft, shown)[0] if shown < len(text) else draft
    if done:
        done[-1].line = _header_so_far(text, done[-1])
    shift = mark.offset - skip
    for run in (*done, *draft):
        run.start += shift
        run.end += shift
    for block in {id(run.block): run.block for run in (*done, *draft)}.values():
        block.start += shift
    if done:
        mark = mark_after(done[-1], source)
    elif not new and len(text) - skip > REACH:  # nothing but white space, or empty quotes
        space = "\n\n" if "\n" in text[skip:] else " "
        mark = Mark(len(text) + shift, mark.reopen.rstrip() + space)
    return Reading(done, mark, draft, old[-1] if old else None)


def _decided(text: str) -> int:
    """Where the last few characters begin whose meaning hangs on the next one."""
    line = text.rfind("\n") + 1
    undecided = _UNDECIDED_END.match(text[:-41:-1])
    end = len(text) - (undecided.end() if undecided else 0)
    if len(text) - line < REACH and _UNDECIDED_LINE.fullmatch(text, line, end):
        return line
    return cluster_start(text[:end] + _HALF_A_FLAG, end)


def _unfinished(
    text: str, disguised: str, runs: list[Run], skip: int, policy: Policy
) -> tuple[list[Run], int, int]:
    """The runs with open markers closed, where they are settled, and how far they may show."""
    last = runs[-1]
    kind = last.block.kind
    settled = shown = len(text)
    newlines = text.count("\n", last.end)
    line = text.rfind("\n", 0, last.end) + 1
    # What is written as in the source need not wait for its end.
    eager = policy.append_only and policy.markup.keeps_markers
    has_tables = policy.markup.max_columns > 0

    if policy.whole_words and last.end == len(text) and last.divisible:
        word = len(text) - len(text[-_LONGEST_WORD:].rsplit(None, 1)[-1])
        settled = word if word > len(text) - _LONGEST_WORD else cluster_start(text, len(text) - 1)
    growing = kind == "table" and newlines < 2 and last.block.start >= skip
    if growing and not policy.append_only and not has_tables:  # later rows may widen the columns
        settled = last.block.start if len(text) - last.block.start < _TABLE_REACH else settled
    if kind == "paragraph" and newlines < 2 and "|" in text[line:] and len(text) - line < REACH:
        # The next line may make this a table's header.
        settled = min(settled, len(text.rstrip("| \t\r\n")))
        if _content(text[line:]).startswith("|"):
            hold = text.find("`", line) if eager and has_tables else line
            settled = min(settled, hold) if hold >= 0 else settled
    if kind in ("code", "rule") or newlines > (kind == "paragraph"):
        return runs, settled, shown

    prose = _last_prose(runs)
    link = None if newlines else _OPEN_LINK.search(text, max(line, skip, len(text) - REACH))
    if link and any(run.start <= link.start() < run.end for run in prose):
        settled, shown = min(settled, link.start()), link.start()

    openers = _openers(disguised, prose, len(text) if newlines else line)
    waiting = [at for marker, at in openers.items() if not eager or marker[0] == "`"]
    reach = _STREAM_REACH if policy.append_only else REACH
    if waiting and len(text) - max(waiting[0], skip) < reach:
        settled = min(settled, waiting[0])
    elif waiting and not eager:
        # So far from its end, a lone star or underscore is more likely just that.
        openers = {marker: at for marker, at in openers.items() if marker not in ("*", "_")}
    if openers:
        closers = "".join(reversed(openers))
        runs = parse(text[: last.end], disguised[: last.end] + closers)
        runs = _divide(runs, last.end)[0]
    return runs, _outside_links(runs, settled), shown


def _last_prose(runs: list[Run]) -> list[Run]:
    """The plain text of the last paragraph, heading or table cell."""
    prose = []
    for run in reversed(runs):
        if run.column != runs[-1].column:
            break
        if run.kind == "text":
            prose.append(run)
        if run.first or (run.gap == "\n" and run.block.kind == "table"):
            break
    return prose[::-1]


def _openers(disguised: str, prose: list[Run], line: int) -> dict[str, int]:
    """The markers that nothing has closed yet, each with its first place."""
    openers: dict[str, int] = {}
    count = 0
    for run in prose:
        end = run.start + len(run.text)
        before = disguised[run.start - 1 : run.start].replace("*", "") or " "
        after = "x" if disguised[end : end + 1].strip() else " "
        for found in _OPENER.finditer(before + disguised[run.start : end] + after, 1):
            at = run.start + found.start() - 1
            count += 1
            if count > _MOST_OPENERS:
                return {}
            if found[0][0] != "`":
                openers.setdefault(found[0], at)
            elif at >= line:
                return {**openers, found[0]: at}
    return openers


def _outside_links(runs: list[Run], at: int) -> int:
    """Move `at` back, so that a link or a closed code span is settled whole or not at all."""
    for run in reversed(runs):
        if run.end <= at and not any(span.style == "link" for span in run.spans[: run.staying]):
            break
        linked = run.kind == "target" or any(span.style == "link" for span in run.spans)
        if run.start <= at and (linked or (run.kind == "code" and run.staying < len(run.spans))):
            at = run.start - 1
    return at


def _divide(runs: list[Run], at: int) -> tuple[list[Run], list[Run]]:
    """The runs before a place in the text, and those after it."""
    index = len(runs)
    while index and runs[index - 1].end > at:
        index -= 1
    if index == len(runs) or runs[index].start >= at:
        return runs[:index], runs[index:]
    run = runs[index]
    length = min(at - run.start, len(run.text))
    if not run.divisible or not run.text[:length].strip():
        return runs[:index], runs[index:]
    head, tail = run.split(length)
    return [*runs[:index], head], [tail, *runs[index + 1 :]]


def _content(line: str) -> str:
    return _CONTAINERS.sub("", line, count=1)


def _header_so_far(text: str, run: Run) -> str:
    line = text[text.rfind("\n", 0, run.end) + 1 : run.end]
    # As a header, a line is cut at its bars even inside code that we have already written.
    possible = run.block.kind == "paragraph" and "|" in line and "`" not in line
    return _content(line) if possible and len(line) < _TABLE_REACH else ""
