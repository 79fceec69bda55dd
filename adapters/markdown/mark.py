"""A place in an answer from which parsing can go on."""

import re
from typing import NamedTuple

from adapters.markdown.runs import Run

# Stands in for the text before the mark. It is a letter to the parser, and invisible where a
# table's header comes to hold it.
_STAND_IN = "\u2060"
_DEEPEST = 16
_IN_ADDRESS = re.compile(r"https?://[^\s<>`\[\]()*]*\Z")


class Mark(NamedTuple):
    """Where in the answer a message starts. Stored as JSON, and valid in every format."""

    offset: int
    """The characters of the source that earlier messages hold."""
    reopen: str = ""
    """Markdown that restores what was open there: a fence, a table's header, a quote."""


START = Mark(0)


def mark_after(run: Run, source: str) -> Mark:
    block, line = run.block, run.line
    reopen = prefix = ""
    for container in block.containers[:_DEEPEST]:
        if container.is_quote:
            prefix += container.marker
            continue
        marker = container.marker
        if container.number and marker.strip()[:-1] != str(container.number):
            # The source numbers every item "1.", so an item before it carries the count.
            before = marker.replace(marker.strip()[:-1], f"0{container.number - 1}")
            reopen += f"{prefix}{before}{_STAND_IN}\n"
        reopen += f"{prefix}{marker}{_STAND_IN}\n{prefix}\n"
        prefix += " " * len(marker)

    inline = _STAND_IN + "".join(f" {span.marker}{_STAND_IN}" for span in run.spans[: run.staying])
    if run.kind != "code":
        inline += _context(source[max(0, run.end - 200) : run.end])
    if line:
        begins_as_text = line[0].isalpha() or line[0] in ("|", _STAND_IN)
        rest = line if begins_as_text else f"{_STAND_IN} {line}"
    elif block.kind == "rule":
        rest = "___"
    elif block.kind == "code":
        rest = f"{block.opener}\n{prefix}{inline}" if block.opener else f"    {inline}"
    elif block.kind != "table":
        rest = block.opener + inline
    elif run.in_header and run.kind != "ruler":
        rest = block.opener[: run.end - block.start]
    else:
        rest = f"{block.opener}\n{prefix}{ruler(block.alignments)}"
        if not run.in_header:
            rest += f"\n{prefix}{'| ' * (run.column + 1)}{inline}"
    return Mark(run.end, reopen + prefix + rest)


def _context(before: str) -> str:
    """Whether a marker opens or closes anything depends on what comes before it."""
    if "://" in before and _IN_ADDRESS.search(before):
        return "http://a"
    return "0" if before[-1].isdigit() else "" if before[-1].isalpha() else "."


def ruler(alignments: tuple[str, ...]) -> str:
    """The line under a table's header."""
    cells = {"None": "---", "Left": ":--", "Center": ":-:", "Right": "--:"}
    return f"| {' | '.join(cells[alignment] for alignment in alignments)} |"
