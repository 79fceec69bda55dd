"""An event loop whose clock jumps to the next timer whenever there is nothing else to do.

The gateway, the simulators and the agent share the loop and talk over real loopback sockets, so a
test of a five-minute stream takes a moment and gives the same result on a busy machine.
"""

import asyncio
import selectors
import time

_real_time, _real_monotonic = time.time, time.monotonic


class _JumpingSelector(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.elapsed = 0.0
        self.busy_threads = 0

    def select(self, timeout=None):
        if timeout == 0:
            return super().select(0)
        if timeout is None or self.busy_threads:
            return super().select(None)
        # A long jump first gives the kernel a moment to hand over what is in flight.
        ready = super().select(0.002 if timeout > 0.2 else 0)
        if not ready:
            self.elapsed += timeout + 1e-6
        return ready


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = clock = _JumpingSelector()
        wall, monotonic = _real_time(), _real_monotonic()
        time.time = lambda: wall + clock.elapsed
        time.monotonic = lambda: monotonic + clock.elapsed
        super().__init__(clock)

    def run_in_executor(self, executor, func, *args):
        """The clock stands still while a thread works."""
        future = super().run_in_executor(executor, func, *args)
        self._clock.busy_threads += 1
        future.add_done_callback(self._thread_done)
        return future

    def _thread_done(self, _):
        self._clock.busy_threads -= 1

    def close(self):
        super().close()
        time.time, time.monotonic = _real_time, _real_monotonic


async def leap(seconds):
    """Move the clock at once, as if the machine had slept. For hours and days."""
    asyncio.get_running_loop()._clock.elapsed += seconds
    await asyncio.sleep(0)


async def until(condition, seconds=60):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        await asyncio.sleep(0.05)
    return value
