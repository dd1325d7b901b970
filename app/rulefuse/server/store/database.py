"""Connections and transactions, alike on SQLite and PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from rulefuse.errors import InvalidInput, Unavailable
from rulefuse.server.logs import log
from rulefuse.server.store.tables import Base

# Without these, a database host that vanishes holds a connection for many minutes.
_POSTGRES = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.engine = create_engine(
            self.url,
            connect_args={"timeout": 30} if self.is_sqlite else _POSTGRES,
            pool_pre_ping=not self.is_sqlite,
            max_overflow=15,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
            json_deserializer=orjson.loads,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            self._reader = self.engine.execution_options(reading=True)
        else:
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")

    @property
    def address(self) -> str:
        """The URL with its password, for libraries that connect by themselves."""
        return self.url.render_as_string(hide_password=False)

    def read(self) -> AbstractContextManager[Session]:
        """One consistent snapshot."""
        return _transaction(self._reader)

    def write(self) -> AbstractContextManager[Session]:
        """Commits on leaving. Writers to a project first lock its row: see `projects.lock`."""
        return _transaction(self.engine)


def upsert(session: Session, row: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ON CONFLICT."""
    dialect = sqlite if session.get_bind().dialect.name == "sqlite" else postgresql
    statement: postgresql.Insert | sqlite.Insert = dialect.insert(Base.metadata.tables[row.__tablename__])
    return statement


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        _log_once(str(getattr(error, "orig", error)).partition("\n")[0], int(time.monotonic() / 60))
        raise Unavailable("The database is not available. Try again shortly.") from error


@lru_cache(maxsize=16)
def _log_once(cause: str, minute: int) -> None:
    """Says what the driver said, such as that the disk is full, once a minute."""
    log.warning("database error", cause=cause)


@contextmanager
def _transaction(engine: Engine) -> Iterator[Session]:
    with reachable(), Session(engine, expire_on_commit=False) as session, session.begin():
        yield session


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed and parsed.drivername == "sqlite" and parsed.database not in (None, "", ":memory:"):
        # Whatever the folder's mode, users' messages are not for other accounts to read.
        if not (file := Path(str(parsed.database))).exists():
            file.touch(mode=0o600)
        return parsed
    raise InvalidInput(
        "RULEFUSE_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    # Its own knows only ASCII, and searches should ignore case as on PostgreSQL.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")  # Or deleted text stays in the file's free pages.
    connection.execute("PRAGMA journal_size_limit=33554432")


def _begin_sqlite(connection: Connection) -> None:
    # A deferred transaction that later writes fails at once if another wrote meanwhile; IMMEDIATE waits.
    reading = connection.get_execution_options().get("reading")
    connection.exec_driver_sql("BEGIN" if reading else "BEGIN IMMEDIATE")
