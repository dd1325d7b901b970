"""The care of an SQLite database's files."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from rulefuse.server.store.database import Database

# Even to be read, the database needs 32 KiB for an index beside it. A part pays for that, or for
# recording that a job has failed.
_PART_BYTES, _PARTS = 256 * 2**10, 8


def keep_reserve(database: Database) -> None:
    """Sets room aside while there is plenty, and gives it up a part at a time once the disk is full."""
    if not database.is_sqlite:
        return
    reserve, whole = Path(f"{database.url.database}.reserve"), _PART_BYTES * _PARTS
    with suppress(OSError):
        free, held = shutil.disk_usage(reserve.parent).free, reserve.stat().st_size if reserve.exists() else 0
        if free < _PART_BYTES:
            os.truncate(reserve, max(held - _PART_BYTES, 0))
        elif held < whole and free > 2 * whole:
            reserve.write_bytes(os.urandom(whole))  # Zeros would take no room where files are compressed.


def empty_log(database: Database, wait_seconds: float) -> None:
    """The write-ahead log keeps old pages, deleted text and all. Writers wait as this waits for readers."""
    if database.is_sqlite:
        file = str(database.url.database)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(file, wait_seconds)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
