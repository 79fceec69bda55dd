"""Prints one table, and exits with 1 if a row misses its target."""

import argparse
import asyncio
import sys
from functools import partial

from benchmarks.wide import api, chats, frameworks, lives
from benchmarks.wide.table import Table
from gateway.simulators import PLATFORMS

_GROUPS = {
    **{name: partial(chats.platform, name) for name in PLATFORMS},
    "api": api.api,
    "agents": chats.agents,
    "frameworks": frameworks.frameworks,
    "store": lives.store,
    "start": lives.start_up,
}


async def _measure(groups, words):
    table = Table(words)
    for name in groups:
        await _GROUPS[name](table)
    return int(table.missed)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wide", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"by default all of: {', '.join(_GROUPS)}")
    parser.add_argument("--rows", default="", help="only the rows whose path has these words")
    options = parser.parse_args(arguments)
    if unknown := set(options.groups) - set(_GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    return asyncio.run(_measure(options.groups or _GROUPS, options.rows))


if __name__ == "__main__":
    sys.exit(main())
