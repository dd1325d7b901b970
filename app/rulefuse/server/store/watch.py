"""Notices that a query's result has changed. It polls through the bare driver, which costs far less."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from sqlalchemy import Select

from rulefuse.server.store.database import Database

_RECONNECT_SECONDS = 0.5
# One change tends to bring more, so for this long it looks three times as often.
_BUSY_SECONDS = 10


def watch(
    database: Database,
    query: Select[*tuple[Any, ...]],
    seconds: float,
    changed: Callable[[Sequence[Any]], object],
) -> None:
    """For the life of the process, in a thread. `changed` is given the rows, or none if they are lost."""
    sql = str(query.compile(database.engine, compile_kwargs={"literal_binds": True}))

    def poll() -> NoReturn:
        connection = database.engine.raw_connection()
        driver: Any = connection.driver_connection
        connection.detach()
        try:
            if not database.is_sqlite:
                driver.autocommit = True
            known, changed_at = None, -math.inf
            while True:
                if (rows := driver.execute(sql).fetchall()) != known:
                    known, changed_at = rows, changed_at if known is None else time.monotonic()
                    changed(rows)
                time.sleep(seconds / 3 if time.monotonic() - changed_at < _BUSY_SECONDS else seconds)
        finally:
            connection.invalidate()

    def persist() -> NoReturn:
        while True:
            with suppress(Exception):  # Whoever is told asks the database, and reports what is wrong.
                poll()
            with suppress(RuntimeError):  # An event loop that has closed.
                changed([])
            time.sleep(_RECONNECT_SECONDS)

    threading.Thread(target=persist, daemon=True, name="watch").start()
