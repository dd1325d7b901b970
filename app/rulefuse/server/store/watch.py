"""Notices that a query's result has changed. It polls through the bare driver, which costs far less."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NoReturn

from sqlalchemy import Select

from rulefuse.server.store.database import Database

_RECONNECT_SECONDS = 0.5


def watch(
    database: Database, query: Select[*tuple[Any, ...]], seconds: float, changed: Callable[[], None]
) -> None:
    """For the life of the process, in a thread. Losing the database counts as a change."""
    sql = str(query.compile(database.engine, compile_kwargs={"literal_binds": True}))

    def poll() -> NoReturn:
        with closing(database.engine.raw_connection()) as connection:
            driver: Any = connection.driver_connection
            connection.detach()
            if not database.is_sqlite:
                driver.autocommit = True
            known = None
            while True:
                if (rows := driver.execute(sql).fetchall()) != known:
                    known = rows
                    changed()
                time.sleep(seconds)

    def persist() -> NoReturn:
        while True:
            with suppress(Exception):  # Whoever is told asks the database, and reports what is wrong.
                poll()
            with suppress(RuntimeError):  # An event loop that has closed.
                changed()
            time.sleep(_RECONNECT_SECONDS)

    threading.Thread(target=persist, daemon=True, name="watch").start()
