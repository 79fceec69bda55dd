import asyncio
import math
import time


async def test_the_clock_moves_while_tasks_keep_each_other_awake():
    """Waiters in a full rate window did this, when a float's last digit left them a tiny wait."""
    due = math.nextafter(time.monotonic(), math.inf)

    async def wait(rounds_behind):
        for _ in range(rounds_behind):
            await asyncio.sleep(0)
        for _ in range(5000):
            await asyncio.sleep(due - time.monotonic())
        return time.monotonic() >= due

    assert all(await asyncio.gather(*map(wait, range(3))))
