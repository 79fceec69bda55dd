"""Write runs in a markup, such that the text can be ended validly after any of them."""

from dataclasses import replace
from typing import NamedTuple

from adapters.markdown.markup import BREAK, NOTHING, Grid, Markup, Wrap
from adapters.markdown.runs import Block, Container, Run, Span, width

_MEMORY = 80  # characters of earlier text that decide how the next ones are escaped
_PLAIN_GRID = Grid()


class Leaf(NamedTuple):
    """The block being written."""

    containers: tuple[tuple[Container, Wrap], ...]
    wrap: Wrap
    newline: str
    is_code: bool = False
    grid: Grid | None = None
    widths: tuple[int, ...] = ()
    """Of each column; 0 where cells are not padded."""


class State(NamedTuple):
    leaf: Leaf | None = None
    spans: tuple[tuple[Span, Wrap], ...] = ()
    before: str = "\n"
    """The latest text, as people read it."""
    last: str = ""
    """The last character written."""
    column: int = -1
    in_header: bool = False
    cell: int = 0
    """The width of the current cell so far."""
    linked: bool = False
    """The latest run was a link's label, and its address has been written."""
    blocks: int = 0


class Writer:
    def __init__(self, markup: Markup, *, append_only: bool, bare: bool = False) -> None:
        """A `bare` writer leaves out all structure, for when that alone would fill a message."""
        self.markup = markup
        self.append_only = append_only
        self.bare = bare

    def write(self, state: State, run: Run) -> tuple[str, State]:
        out = ""
        gap = run.gap
        if state.leaf is None or run.first:
            if not run.first and not run.text and run.kind != "empty":
                return "", state  # only markers that close what an earlier message held
            out, state, gap = self._begin(state, run)
        leaf, spans, before, last, column, in_header, cell, linked, blocks = state
        assert leaf
        if run.kind == "target" and linked:
            return out, state

        kept = 0
        if spans:
            if "\n" not in gap or self.markup.keeps_markers:
                shared = min(len(spans), len(run.spans))
                while kept < shared and spans[kept][0] == run.spans[kept]:
                    kept += 1
            out += _closers(spans[kept:])
            spans = spans[:kept]
        if run.block.kind == "table":
            if gap == "\n" or column < 0 or run.column > column:
                blocks += gap == "\n"
                out += self._next_cell(state, run, gap == "\n")
                before += " " if leaf.grid and not leaf.is_code else "\n"
                column, in_header, cell, gap = run.column, run.in_header, 0, ""
                if run.kind == "ruler":
                    column = len(run.block.widths)
            cell += width(run.text) + len(gap)
        if gap:
            out += gap.replace("\n", leaf.newline)
            before += gap

        for span in run.spans[kept:]:
            wrap = self._span(span, leaf)
            if wrap.open:
                if self.markup.keeps_markers and (out[-1:] or last) + wrap.open[0] in ("![", "``"):
                    out += BREAK
                out += wrap.open
                if before[-1] == "\n" and wrap.open[0] != "~":
                    before += " "
            spans += ((span, wrap),)
        if run.text:
            # What we have opened decides, even if a later parse sees the block differently.
            in_code = leaf.is_code or bool(spans and spans[-1][0].style == "code" and not self.bare)
            out += self._text(run, leaf, before, in_code)
            before = (before + run.text)[-_MEMORY:]

        linked = False
        if spans:
            staying = run.staying
            if self.append_only and spans[-1][0].style == "code":
                staying = min(staying, len(spans) - 1)  # left open, it would not be code yet
            linked = any(span.style == "link" and wrap.open for span, wrap in spans[staying:])
            out += _closers(spans[staying:])
            spans = spans[:staying]
        last = out[-1:] or last
        return out, State(leaf, spans, before, last, column, in_header, cell, linked, blocks)

    def ending(self, state: State) -> str:
        """What closes everything that is open."""
        if state.leaf is None:
            return ""
        containers = state.leaf.containers
        return _leaf_ending(state) + "".join(wrap.close for _, wrap in reversed(containers))

    def revise(self, state: State, resumed: Run) -> State:
        """Markdown that was streamed as written has turned out to mean what `resumed` says."""
        leaf, block = state.leaf, resumed.block
        if leaf is None or self.bare or leaf.is_code:
            return state
        if block.kind == "table" and state.column < 0:
            if len(block.widths) <= self.markup.max_columns and self.markup.keeps_markers:
                grid, widths = self.markup.table(block)[1], (0,) * len(block.widths)
                leaf = leaf._replace(grid=grid, widths=widths, newline=leaf.newline.lstrip(" "))
            state = state._replace(leaf=leaf, column=resumed.column, in_header=True)
        if self.append_only and self.markup.keeps_markers and (state.spans or resumed.spans):
            spans = [span for span in resumed.spans if span.style not in ("code", "link")]
            state = state._replace(spans=tuple((span, self.markup.span(span)) for span in spans))
        return state

    def _span(self, span: Span, leaf: Leaf) -> Wrap:
        if self.bare or leaf.is_code:
            return NOTHING
        wrap = self.markup.span(span)
        return NOTHING if wrap == leaf.wrap else wrap  # bold in a heading that is written bold

    def _text(self, run: Run, leaf: Leaf, before: str, in_code: bool) -> str:
        markup, text = self.markup, run.text
        if run.kind == "code" and run.block.kind == "table":
            text = text.replace("\\|", "|")
        if in_code and markup.keeps_markers and leaf.grid and not leaf.is_code:
            text = text.replace("|", "\\|")
        if markup.pings and (markup.pings_in_code or not in_code):
            text = markup.defuse(text, before)
        if in_code:
            text = markup.code(text, before, leaf.wrap.close.strip(" >\n") if leaf.is_code else "")
        else:
            text = markup.text(text, before, run)
        return text.replace("\n", leaf.newline)

    def _next_cell(self, state: State, run: Run, new_row: bool) -> str:
        leaf = state.leaf
        assert leaf
        grid = leaf.grid or _PLAIN_GRID
        row = grid.header if run.in_header else grid.body
        out, column, used = "", state.column, state.cell
        if column < 0 or new_row:
            out = _row_ending(state)
            if run.kind == "ruler":
                if column < 0 and grid.header.open:  # a header of empty cells
                    out += row.open + _row_ending(state._replace(column=0, in_header=True))
                return out + (leaf.newline * bool(out or column >= 0) + grid.ruler) * bool(
                    grid.ruler
                )
            out += (leaf.newline if column >= 0 else "") + row.open
            column = used = 0
        for passed in range(column, run.column):
            padding = leaf.widths[passed] - used if passed < len(leaf.widths) else 0
            out += " " * padding + row.between
            used = 0
        return out

    def _begin(self, state: State, run: Run) -> tuple[str, State, str]:
        """End the block before, and open the run's own. Also returns what is left of its gap."""
        markup, block, old = self.markup, run.block, state.leaf
        inherited = block.shared if run.first else len(block.containers)
        containers = old.containers[:inherited] if old else ()
        ended = [pair for pair in old.containers[len(containers) :] if pair[1].open] if old else []
        prefix = _prefix(containers)
        opening = label = ""
        continues = may_follow = begins_item = False
        blocks = state.blocks + 1
        depth = sum(1 for _, wrap in containers if wrap.open)
        for index in range(len(containers), len(block.containers)):
            container, wrap = block.containers[index], NOTHING
            if self.bare or depth >= markup.max_depth:
                if not container.is_quote and index >= inherited:
                    label = "• " if container.number is None else f"{container.number}. "
            elif container.is_quote:
                wrap = markup.quote(any(outer.is_quote for outer, _ in containers))
            elif index >= inherited:  # an item begun in an earlier message is not marked again
                above = ended[0] if ended and not opening and not ended[0][0].is_quote else None
                follows = above is not None and _follows(container, above[0])
                wrap = markup.item(container.number, above[1] if above else None, follows)
                if not opening:
                    continues = follows
                    may_follow = bool(above) or (
                        container.number in (None, 1) and run.kind != "empty"
                    )
                blocks += not follows
            if wrap.open:
                depth, blocks, begins_item = depth + 1, blocks + 1, not container.is_quote
            opening += wrap.open
            containers += ((container, wrap),)

        leaf = self._leaf(block, containers, begins_item)
        out = ""
        if old:
            out = _leaf_ending(state)
            out += "".join(wrap.close for _, wrap in reversed(ended[continues:]))
            tight = may_follow or (not ended and not opening and leaf.is_code != old.is_code)
            if block.spaced or not tight:
                out += "\n" + prefix.rstrip()
            out += "\n" + prefix
        out += opening
        before = "\n" if block.kind != "heading" or not leaf.wrap.open else " "
        if label:
            out += markup.text(label, "\n", _LABEL) + ("" if leaf.wrap == NOTHING else leaf.newline)
        out += leaf.wrap.open
        if block.kind == "rule":
            out += markup.rule if not self.bare else "—"
        state = State(leaf, (), before, out[-1:], blocks=blocks)

        gap = ""
        if leaf.is_code and block.kind == "code":
            gap = run.gap if run.first else run.gap.split("\n", 1)[-1]
        elif block.kind == "table" and not run.first and not run.in_header and not self.bare:
            for cell in block.header:
                text, state = self.write(state, replace(cell, first=False))
                out += text
            return out, state, "\n"
        return out, state, gap

    def _leaf(
        self, block: Block, containers: tuple[tuple[Container, Wrap], ...], begins_item: bool
    ) -> Leaf:
        markup = self.markup
        newline = "\n" + _prefix(containers)
        line_break = markup.line_break + newline[1:]
        if self.bare or block.kind == "paragraph":
            return Leaf(
                containers, NOTHING if self.bare else markup.paragraph(begins_item), line_break
            )
        if block.kind == "rule":
            return Leaf(containers, NOTHING, newline)
        if block.kind == "heading":
            return Leaf(containers, markup.heading(len(block.opener) - 1), line_break)
        unpadded = (0,) * len(block.widths)
        if block.kind == "table" and len(block.widths) <= markup.max_columns:
            wrap, grid = markup.table(block)
            return Leaf(containers, wrap, newline, False, grid, unpadded)
        wrap = markup.code_block(block)
        if not markup.keeps_markers:
            newline = "\n"  # an indent would become part of the code
        wrap = Wrap(wrap.open.replace("\n", newline), wrap.close.replace("\n", newline))
        if block.kind == "code" or not wrap.open:
            return Leaf(containers, wrap, newline, True)
        grid = Grid(ruler="-|-".join("-" * column for column in block.widths))
        return Leaf(containers, wrap, newline, True, grid, tuple(block.widths))


_LABEL = Run("text", 0, 0, "", "", Block("paragraph", 0, (), 0), False, (), 0)


def _prefix(containers: tuple[tuple[Container, Wrap], ...]) -> str:
    return "".join([wrap.prefix for _, wrap in containers])


def _follows(item: Container, above: Container) -> bool:
    return item.number == (None if above.number is None else above.number + 1)


def _closers(spans: tuple[tuple[Span, Wrap], ...]) -> str:
    return "".join([wrap.close for _, wrap in reversed(spans)])


def _row_ending(state: State) -> str:
    leaf = state.leaf
    if leaf is None or leaf.grid is None or not 0 <= state.column < len(leaf.widths):
        return ""
    row = leaf.grid.header if state.in_header else leaf.grid.body
    return row.close and row.between * (len(leaf.widths) - 1 - state.column) + row.close


def _leaf_ending(state: State) -> str:
    assert state.leaf
    return _closers(state.spans) + _row_ending(state) + state.leaf.wrap.close
