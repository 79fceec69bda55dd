"""`threadline`, with a meter inside and without the platforms' pacing. Linux only."""

import asyncio
import ctypes
import re
import time
from pathlib import Path
from unittest.mock import patch

from starlette.responses import JSONResponse

from gateway import process
from gateway.app import create_app
from gateway.cli import main
from gateway.operations.upkeep import tidy
from gateway.reply.budget import Budgets
from gateway.reply.posted import PostedPart
from gateway.reply.streamed import StreamedPart

HASTE = 100
_TICK_SECONDS = 0.005


def _megabytes(figure):
    return int(re.search(rf"{figure}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def _reset_peak():
    # What earlier cases have freed would otherwise hide what this one takes.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


class Meter:
    async def begin(self, request):
        _reset_peak()
        self.resident, self.began = _megabytes("VmRSS"), time.process_time()
        self.stalls = [0, 0, 0]
        self.ticking = asyncio.create_task(self._tick())
        return JSONResponse({})

    async def end(self, request):
        await idle(request)
        self.ticking.cancel()
        spent = time.process_time() - self.began
        return JSONResponse([spent, _megabytes("VmHWM") - self.resident, *self.stalls])

    async def _tick(self):
        clocks = (time.thread_time, time.process_time, time.monotonic)
        while True:
            before = [clock() for clock in clocks]
            await asyncio.sleep(_TICK_SECONDS)
            own, threads, wall = (clock() - at for clock, at in zip(clocks, before, strict=True))
            # Another thread can hold the loop through the GIL, and another process by its core.
            self.stalls = list(map(max, self.stalls, (own, min(threads, wall), wall), strict=True))


async def idle(request):
    while not await request.app.state.gateway.is_idle():
        await asyncio.sleep(0.005)
    return JSONResponse({})


async def prune(request):
    await tidy(request.app.state.gateway)
    return JSONResponse({})


def _metered_app(**options):
    app, meter = create_app(**options), Meter()
    for endpoint in (meter.begin, meter.end, idle, prune):
        app.add_route(f"/probe/{endpoint.__name__}", endpoint)
    return app


def _hasten(part):
    interval = part.interval.fget
    part.interval = property(lambda self: interval(self) / HASTE)


if __name__ == "__main__":
    _hasten(PostedPart)
    _hasten(StreamedPart)
    with (
        patch.object(process, "create_app", _metered_app),
        patch.object(Budgets, "_windows_for", lambda self, needs: []),
    ):
        main()
