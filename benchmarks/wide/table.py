"""Measure a row, judge it, and print it."""

MAX_GROWTH = 13
MAX_STALL_SECONDS = 0.05
# The allocator takes memory in steps, so a smaller rise than this says nothing.
_LEAST_MEGABYTES = 2
_COLUMNS = ("Path", "Sizes", "Processor, ms", "Growth", "Memory, MB", "Growth", "Stall, ms", "Miss")
_WIDTHS = (40, 24, 18, 6, 10, 6, 15, 4)


class Table:
    def __init__(self, words):
        self.missed = False
        self._words = words
        _print(_COLUMNS)
        _print(["-" * width for width in _WIDTHS])

    async def row(self, path, sizes, cases, *, growth=MAX_GROWTH, seconds=None):
        """`cases` are `async (size) -> Cost` by name, and each column shows the worst of them.

        A case that misses is run once more, since the machine may have been busy.
        """
        if self._words not in path:
            return
        runs, misses = [], []
        for name, case in cases.items():
            for _ in range(2):
                costs = [await case(size) for size in sizes]
                if not (missed := _misses(costs, growth, seconds)):
                    break
            runs.append(costs)
            misses += [f"{name} {miss}".strip() for miss in missed]
        self.show(path, sizes, runs, misses)

    async def first(self, path, case, size):
        """For what only happens once in a process, and so warms it up."""
        costs = [await case(size)]
        self.show(path, [size], [costs], _misses(costs, MAX_GROWTH, None))

    def show(self, path, sizes, runs, misses):
        self.missed |= bool(misses)
        costs = [cost for run in runs for cost in run]
        dearest = max(runs, key=lambda run: run[-1].seconds)
        growths = [f"{max(each):.1f}" for each in zip(*map(_growth, runs), strict=True)] or ["", ""]
        stalls = [max(each) for each in zip(*(cost[2:] for cost in costs), strict=True)]
        _print(
            (
                path,
                " / ".join(f"{size:,}" for size in sizes),
                _milliseconds(cost.seconds for cost in dearest),
                growths[0],
                f"{max(0, *(cost.megabytes for cost in costs)):.0f}" if any(stalls) else "",
                growths[1] if any(stalls) else "",
                _milliseconds(stalls) if any(stalls) else "",
                ", ".join(misses),
            )
        )


def _growth(costs):
    """Of time and of memory, from the last size but one to the last."""
    if len(costs) < 2:
        return ()
    small, large = costs[-2:]
    memory = max(large.megabytes, 0) / max(small.megabytes, _LEAST_MEGABYTES)
    return large.seconds / small.seconds, memory


def _misses(costs, growth, seconds):
    over = zip(("time", "memory"), _growth(costs), strict=False)
    misses = [name for name, factor in over if factor > growth]
    if max(cost.stall for cost in costs) > MAX_STALL_SECONDS:
        misses.append("stall")
    if seconds and costs[-1].seconds > seconds:
        misses.append(f"over {seconds} s")
    return misses


def _milliseconds(seconds):
    return " / ".join(f"{each * 1000:.0f}" for each in seconds)


def _print(cells):
    padded = (cell.ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True))
    print(f"| {' | '.join(padded)} |", flush=True)
