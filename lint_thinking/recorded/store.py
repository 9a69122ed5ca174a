"""What has been read so far, kept out of memory so that a log of any length fits."""

from __future__ import annotations

import marshal
import sqlite3
from typing import Any

_CACHE_KIBIBYTES = 16_384


class Store:
    """Maps short texts to plain data, in a private temporary file that goes when it is closed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(
            f"""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -{_CACHE_KIBIBYTES};
            CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB);
            """
        )

    def get(self, key: str) -> Any:
        row = self._database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return marshal.loads(row[0]) if row else None

    def put(self, key: str, value: Any) -> None:
        self._database.execute("REPLACE INTO entries VALUES (?, ?)", (key, marshal.dumps(value)))

    def first_time(self, key: str) -> bool:
        query = "INSERT OR IGNORE INTO entries VALUES (?, NULL)"
        return self._database.execute(query, (f"seen {key}",)).rowcount == 1

    def close(self) -> None:
        self._database.close()
