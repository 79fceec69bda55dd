"""An event loop whose clock jumps to the next timer whenever there is nothing else to do.

The gateway, the simulators and the agent share the loop and talk over real loopback sockets, so a
test of a five-minute stream takes a moment and gives the same result on a busy machine.
"""

import asyncio
import selectors
import time

_real_time, _real_monotonic = time.time, time.monotonic
# Every test starts from the same reading, so its timers fall in the same order on any machine.
_UPTIME = 1000.0
_TICK = 1e-6
# A real clock moves while tasks keep each other awake, and code may count on that.
_ROUNDS_A_TICK = 1000
_current = None


# A library that is first imported in a test may keep these two, so they must outlast its loop.
def _time():
    return clock.epoch + clock.elapsed if (clock := _current) else _real_time()


def _monotonic():
    return _UPTIME + clock.elapsed if (clock := _current) else _real_monotonic()


class _JumpingSelector(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.epoch = float(int(_real_time()))
        self.elapsed = 0.0
        self.busy_threads = 0
        self._rounds = 0

    def select(self, timeout=None):
        self._rounds += 1
        if self._rounds % _ROUNDS_A_TICK == 0:
            self.elapsed += _TICK
        if timeout == 0:
            return super().select(0)
        if timeout is None or self.busy_threads:
            return super().select(None)
        # A long jump first gives the kernel a moment to hand over what is in flight.
        ready = super().select(0.002 if timeout > 0.2 else 0)
        if not ready:
            self.elapsed += timeout + _TICK
            self._rounds = 0
        return ready


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        global _current
        self._clock = _current = _JumpingSelector()
        time.time, time.monotonic = _time, _monotonic
        super().__init__(self._clock)

    def run_in_executor(self, executor, func, *args):
        """The clock stands still while a thread works."""
        future = super().run_in_executor(executor, func, *args)
        self._clock.busy_threads += 1
        future.add_done_callback(self._thread_done)
        return future

    async def shutdown_default_executor(self, timeout=None):
        """The clock would jump straight to the timeout."""
        await super().shutdown_default_executor()

    def _thread_done(self, _):
        self._clock.busy_threads -= 1

    def close(self):
        global _current
        super().close()
        if _current is self._clock:
            _current = None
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
