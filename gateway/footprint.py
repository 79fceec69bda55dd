"""What `serve` does to stay small and prompt, since it has its process to itself."""

import gc
import os
import sys
import threading

from gateway.settings import Settings
from gateway.store.sqlite import open_sqlite


def spare_imports() -> None:
    """httpx would load its own command line, and with it 3 MB of rich and pygments."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def migrate_apart(settings: Settings) -> None:
    """In a child, where that is safe, so that Alembic's 20 MB do not stay for the process's life.

    If it fails, opening the store here fails too, and says why.
    """
    if settings.database_url or sys.platform != "linux" or threading.active_count() > 1:
        return
    if not (child := os.fork()):
        try:
            open_sqlite(settings.data_dir).close()
        finally:
            os._exit(0)
    os.waitpid(child, 0)


def calm_the_collector() -> None:
    """Collections hold up the event loop, and what imports and replies make has few cycles."""
    gc.freeze()
    gc.set_threshold(2000, 1, 100)
