"""A folder of text, searched through SQLite's full-text index. Call it from a thread."""

import logging
import math
import os
import re
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path

from runtime.messages import Json

log = logging.getLogger(__name__)

_MAX_FILE_BYTES = 20 * 2**20
_PASSAGE_CHARACTERS = 1500
_RESULTS = 5
_QUERY_WORDS = 64
_FRESH_SECONDS = 10
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("([\u0e01-\u0e2e\u3040-\u30ff\u3400-\u9fff])")


class Knowledge:
    """The agent reads only from the index, so no name that it gives ever becomes a path."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._checked_at = -math.inf
        self._versions: dict[str, tuple[int, int]] = {}
        self._rows: dict[str, range] = {}
        self._next_row = 1
        # With no name, SQLite keeps the database in a temporary file.
        self._index = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._index.execute(
            "CREATE VIRTUAL TABLE passages USING fts5"
            "(file UNINDEXED, text UNINDEXED, words, tokenize = 'porter unicode61')"
        )

    def search(self, query: str) -> list[Json]:
        # Each word is quoted, so nothing in a query is read as FTS5's own syntax.
        words = re.findall(r"[^\s\x00-/:-@\[-`{-\x7f\ud800-\udfff]+", _spaced(query))
        terms = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(words))[:_QUERY_WORDS])
        return self._passages("words MATCH ? ORDER BY rank", terms) if terms else []

    def read(self, file: str, passage: int) -> list[Json]:
        with self._lock:
            self._refresh()
            rows = self._rows.get(file, range(0))[max(passage, 1) - 1 :]
        return self._passages("rowid BETWEEN ? AND ?", rows[0], rows[-1]) if rows else []

    def _passages(self, condition: str, *values: object) -> list[Json]:
        query = f"SELECT rowid, file, text FROM passages WHERE {condition} LIMIT {_RESULTS}"
        with self._lock:
            self._refresh()
            return [
                {
                    "file": file,
                    "passage": row - self._rows[file].start + 1,
                    "of": len(self._rows[file]),
                    "text": text,
                }
                for row, file, text in self._index.execute(query, values)
            ]

    def _refresh(self) -> None:
        if time.monotonic() < self._checked_at + _FRESH_SECONDS:
            return
        versions = dict(self._files())
        with self._index:
            for file in [each for each in self._rows if versions.get(each) != self._versions[each]]:
                rows = self._rows.pop(file)
                self._index.execute(
                    "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (rows.start, rows.stop)
                )
            for file in versions.keys() - self._rows.keys():
                self._add(file, versions[file][1])
        self._versions, self._checked_at = versions, time.monotonic()

    def _files(self) -> Iterator[tuple[str, tuple[int, int]]]:
        """Without hidden ones, and without links that lead out of the folder."""
        for place, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(place, name) for name in names if not name.startswith(".")):
                file = path.relative_to(self._folder).as_posix()
                if os.path.isfile(path) and path.resolve().is_relative_to(self._folder):
                    status = path.stat()
                    yield file, (status.st_mtime_ns, status.st_size)

    def _add(self, file: str, size: int) -> None:
        passages = []
        try:
            if size > _MAX_FILE_BYTES:
                raise ValueError(f"it is over {_MAX_FILE_BYTES // 2**20} MiB")
            file.encode()  # SQLite cannot hold a name that is not Unicode.
            passages = list(_split((self._folder / file).read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
            log.warning("%r is left out of the knowledge in %s: %s", file, self._folder, cause)
        rows = self._rows[file] = range(self._next_row, self._next_row + len(passages))
        self._next_row = rows.stop
        self._index.executemany(
            "INSERT INTO passages (rowid, file, text, words) VALUES (?, ?, ?, ?)",
            (
                (row, file, text, _spaced(f"{Path(file).stem} {text}"))
                for row, text in zip(rows, passages, strict=True)
            ),
        )


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \1 ", text)


def _split(text: str) -> Iterator[str]:
    """Between paragraphs where it can, then between lines, then between words."""
    start = 0
    while start < len(text):
        end = start + _PASSAGE_CHARACTERS
        if end < len(text):
            middle = start + _PASSAGE_CHARACTERS // 3
            cuts = (text.rfind(gap, middle, end) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        if passage := text[start:end].strip():
            yield passage
        start = end
