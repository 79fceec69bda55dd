"""Keep the data folder from other users, and erased text out of its files."""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from gateway.store.database import StoreUnavailable

log = logging.getLogger(__name__)

DATABASE = "threadline.db"
_WRITING_SECONDS = 60
_OURS = {DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", "serve.lock", "files"}


def make_private(folder: Path) -> None:
    """SQLite gives its later files the mode of the database.

    A folder that holds other things too, such as a home folder, is not ours to close.
    """
    entries = [each for each in folder.iterdir() if each.name != "lost+found"]
    ours = [each for each in entries if each.name in _OURS]
    for path in [*ours, folder] if ours == entries else ours:
        try:
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
        except PermissionError:
            log.warning("%s is open to other users, and only its owner can change that", path)
        except FileNotFoundError:
            pass  # Another process has just closed the database.


def scrub(folder: Path, *, rewrite: bool) -> None:
    """Deleted rows are zeroed, but their old pages stay in the write-ahead log until this.

    `rewrite` also drops the stray copies that SQLite leaves when it moves rows between pages.
    Other writers wait for it.
    """
    # What a crash left of a file that was being written: its id, and a suffix.
    for draft in folder.glob(f"files/{'[0-9a-f]' * 64}.*"):
        with suppress(FileNotFoundError):
            if draft.stat().st_mtime < time.time() - _WRITING_SECONDS:
                draft.unlink()
    try:
        with closing(sqlite3.connect(folder / DATABASE, timeout=10)) as connection:
            if rewrite:
                connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program is reading it")
    except sqlite3.Error as error:
        raise StoreUnavailable(f"erased text may be left in {folder / DATABASE}: {error}") from None
