"""Brings a database to this release's schema. Any number of processes may try at once."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock
from sqlalchemy import func, inspect, select, text

from rulefuse.errors import Conflict
from rulefuse.server.store.database import Database, reachable
from rulefuse.shipped import shipped

HEAD = "0003"
_LOCK_ID = int.from_bytes(b"rulefuse")


@contextmanager
def migration_lock(database: Database) -> Iterator[None]:
    if database.is_sqlite:
        with FileLock(f"{database.url.database}.lock"), reachable():
            with closing(database.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA journal_mode=WAL")
            yield
        return
    # Outside a transaction, and never blocking in the server: a waiter's snapshot would stall the
    # holder's CREATE INDEX CONCURRENTLY.
    with reachable(), database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as holder:
        while not holder.scalar(select(func.pg_try_advisory_lock(_LOCK_ID))):
            holder.execute(select(func.pg_sleep(0.1)))
        try:
            yield
        finally:
            holder.execute(select(func.pg_advisory_unlock(_LOCK_ID)))


def upgrade(database: Database) -> None:
    with database.write() as session:
        connection = session.connection()
        versioned = inspect(connection).has_table("alembic_version")
        current = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
        if current == HEAD:
            return
        if current is not None and current > HEAD:
            raise Conflict(
                f"The database has schema {current}, from a later Rulefuse; this one knows {HEAD}. "
                "Upgrade Rulefuse, or restore a backup."
            )
        # Imported here: it costs every start a quarter of a second, and few starts need it.
        from alembic import command, config

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
        command.upgrade(settings, "head")
