"""What every running job needs: patience with the database, progress reports, and a way to fail."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import TypeVar

from sqlalchemy import select, true
from sqlalchemy.exc import DBAPIError

from rulefuse.errors import RulefuseError, Unavailable
from rulefuse.server.logs import log
from rulefuse.server.store import jobs
from rulefuse.server.store.database import Database
from rulefuse.server.store.sqlite_file import keep_reserve

T = TypeVar("T")

REPORT_SECONDS = 0.25
# Five seconds of them, which a restart or a deadlock does not last.
REFUSALS = 10


def patiently(database: Database, work: Callable[[], T]) -> T:
    """Outlasts an outage of the database, so that a finished training is not lost to it.

    Not so a database that answers and yet refuses the work, as a full one does: other jobs are waiting.
    """
    refusals = 0
    while True:
        try:
            return work()
        except Unavailable as error:
            if not isinstance(error.__cause__, DBAPIError):
                raise
            refusals = refusals + 1 if _answers(database) else 0
            if refusals >= REFUSALS:
                cause = str(error.__cause__.orig).partition("\n")[0]
                raise Unavailable(f"The database refuses to store the job's result: {cause}.") from None
            time.sleep(0.5)


def _answers(database: Database) -> bool:
    with suppress(Unavailable), database.read() as session:
        return bool(session.scalar(select(true())))
    return False


class Reporter:
    """A `Progress` that writes to the job's row a few times a second, and raises once it is cancelled."""

    def __init__(self, database: Database, job_id: str) -> None:
        self._database, self._job_id = database, job_id
        self._last = time.monotonic()

    def __call__(self, share: float, stage: str) -> None:
        if time.monotonic() - self._last >= REPORT_SECONDS:
            with suppress(Unavailable), self._database.write() as session:
                jobs.report(session, self._job_id, min(float(share), 0.99), stage)
            self._last = time.monotonic()


def fail(database: Database, job_id: str, error: RulefuseError) -> None:
    for attempt in count():  # Until there is room for this much: nothing else would end the job.
        with suppress(Unavailable):
            with suppress(jobs.JobEnded), database.write() as session:
                jobs.fail(session, jobs.open_job(session, job_id, lock=True)[0], error)
            break
        if not attempt:
            keep_reserve(database)
        time.sleep(1)


@contextmanager
def reporting_failure(database: Database, job_id: str) -> Iterator[None]:
    try:
        yield
    except jobs.JobEnded:
        pass
    except RulefuseError as error:
        log.info("job failed", job=job_id, error=type(error).__name__)
        fail(database, job_id, error)
    except Exception as error:
        log.exception("job crashed", job=job_id)
        message = f"The job stopped on an internal error ({type(error).__name__}). The worker's log has more."
        fail(database, job_id, RulefuseError(message))


def die_with_parent() -> None:
    """For a process whose standard input is a pipe from its parent: even `kill -9` closes that."""

    def watch() -> None:
        if sys.platform == "win32":
            import ctypes
            import msvcrt

            # A thread that blocks on the pipe would hang every later load of a DLL, such as torch's.
            pipe = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno()))
            while ctypes.windll.kernel32.PeekNamedPipe(pipe, None, 0, None, None, None):
                time.sleep(0.25)
        else:
            os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
