"""Put what a test was doing when its time ran out into that test's own report.

pytest-timeout raises its error in whichever task is running, and there it is easily lost.
"""

import asyncio
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress

import pytest

# A test that lives through the error may hang again, if only in its teardown.
_AGAIN_SECONDS = 15
_HANGS = pytest.StashKey[list[str]]()


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer(item, settings):
    result = yield
    if callable(interrupt := signal.getsignal(signal.SIGALRM)):
        began = time.process_time()

        def record(number, frame):
            spent = f"The test had used {time.process_time() - began:.1f} s of processor time.\n"
            item.stash.setdefault(_HANGS, []).append("\n".join([spent, *_stacks(frame)]))
            interrupt(number, frame)

        signal.signal(signal.SIGALRM, record)
        signal.setitimer(signal.ITIMER_REAL, settings.timeout, _AGAIN_SECONDS)
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if hangs := item.stash.get(_HANGS, None):
        if not report.failed:
            report.outcome, report.longrepr = "failed", "It ran out of time, and then went on."
        report.sections += [("Where its time ran out", each) for each in hangs]
        hangs.clear()
    return report


def _stacks(interrupted):
    """What was interrupted comes last, since only the end of a long log may be kept."""
    with suppress(RuntimeError):  # No loop is running.
        for task in asyncio.all_tasks():
            yield f"{task.get_name()} waits in {' > '.join(_awaits(task.get_coro()))}"
    frames = sys._current_frames() | {threading.get_ident(): interrupted}
    for thread in reversed(threading.enumerate()):
        if frame := frames.get(thread.ident):
            yield f"{thread.name}:\n{''.join(traceback.format_stack(frame, 15))}"


def _awaits(coroutine):
    while frame := getattr(coroutine, "cr_frame", None):
        yield f"{frame.f_code.co_qualname}:{frame.f_lineno}"
        coroutine = coroutine.cr_await
