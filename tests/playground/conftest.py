import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def _running(folder, *arguments, **variables):
    command = [sys.executable, "-m", "gateway", "demo", *arguments]
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A job in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def demo():
    """`with demo(folder, *arguments, **variables) as process` runs the real command."""
    return _running
