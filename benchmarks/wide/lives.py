"""Starting, and living with a large store. Start-up is timed by the clock."""

import asyncio
import sqlite3
import tempfile
import time
from contextlib import closing
from functools import partial

from benchmarks.wide.rig import Cost, rigged
from gateway.simulators import PLATFORMS
from gateway.store.privacy import DATABASE
from tests.support.process import command

_ROWS = (100_000, 1_000_000)
# Each table's values for the row `n`. There are ten jobs for each row of the others.
_JOB = "NULL, 'telegram', n, n / 10, 'message', n / 10, 'done', 1, 0, :now, 0, NULL, ''"
_OTHERS = {
    "conversations": "n, 'telegram', :now, '{}'",
    "sessions": "n, :now, '{}'",
    "turns": "n, 1, n, :now, 2, '{}'",
    "files": "n, n, 'a.txt', 'text/plain', 1, :now",
    "prompts": "n, n, 0, n, :now, 'answered', 1, '{}'",
    "memory": "'telegram', n, :now + 86400, '1'",
    "participants": "n, n, n",
    "api_runs": "n, n, n, 'default', 'chat', n, n, :now, 0, :now",
    "api_threads": "n, n, NULL, 'A thread', 0, :now, :now",
}


async def start_up(table):
    async def show_help(_):
        return await _timed(command(tempfile.gettempdir(), {}, "--help"))

    await table.row("--help, by the clock", [1], {"": show_help}, seconds=0.3)
    cases = {name: partial(_ready, name) for name in PLATFORMS}
    await table.row("serve is ready, by the clock", [1], cases, seconds=1.5)


async def store(table):
    async with rigged() as small, rigged() as large:
        rigs = dict(zip(_ROWS, (small, large), strict=True))
        for rows, rig in rigs.items():
            await rig.process.end()
            await asyncio.to_thread(_fill, rig.process.folder / "data" / DATABASE, rows)
            await rig.process.start()
            await rig.ask(rig.sim.room())
        for name, work in _WORK.items():
            cases = {"": lambda rows, work=work: rigs[rows].cost_of(work(rigs[rows]))}
            await table.row(f"store, rows: {name}", _ROWS, cases, growth=2)
        cases = {"": lambda rows: _restarted(rigs[rows])}
        await table.row("store, rows: ready, by the clock", _ROWS, cases, growth=2)


async def _messages(rig):
    for _ in range(20):
        await rig.ask(rig.sim.room())


async def _requests(path, rig):
    for _ in range(20):
        await rig.get(path)


_WORK = {
    "20 messages": _messages,
    "2 sweeps": lambda rig: asyncio.sleep(2),
    "20 /readyz": partial(_requests, "/readyz"),
    "20 /metrics": partial(_requests, "/metrics"),
    "20 prunings": partial(_requests, "/probe/prune"),
}


def _fill(path, rows):
    numbers = "WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each LIMIT :count)"
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("PRAGMA cache_size = -200000")
        for table, values in {"jobs": _JOB, **_OTHERS}.items():
            store.execute(
                f"INSERT INTO {table} {numbers} SELECT {values} FROM each",
                {"count": rows if table == "jobs" else rows // 10, "now": time.time() - 3600},
            )


async def _timed(work):
    began = time.monotonic()
    await work
    return Cost(time.monotonic() - began)


async def _restarted(rig):
    await rig.process.end()
    return await _timed(rig.process.start())


async def _ready(platform, _):
    async with rigged(platform, metered=False) as rig:
        return await _restarted(rig)
