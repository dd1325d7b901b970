"""Shares the compiler's interpreter: the job that has had the least of it goes first.

So a small edit passes any number of large uploads, and those advance together.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A job may lead the others by this much CPU time.
_LEAD_SECONDS = 0.1
# It runs a little at least this often, in case the job behind it is waiting for a lock.
_LONGEST_WAIT = 0.5


class Pacer:
    def __init__(self) -> None:
        self._used: dict[object, float] = {}

    @contextmanager
    def job(self) -> Iterator[Callable[[], None]]:
        """For one thread. Gives the function that it calls wherever it can wait."""
        job, started = object(), time.thread_time()
        self._used[job] = 0.0

        def give_way() -> None:
            used = time.thread_time() - started
            if used - self._used[job] < _LEAD_SECONDS / 2:
                return
            self._used[job], until = used, time.monotonic() + _LONGEST_WAIT
            while used - min(self._used.copy().values()) > _LEAD_SECONDS and time.monotonic() < until:
                time.sleep(0.02)

        try:
            yield give_way
        finally:
            del self._used[job]
