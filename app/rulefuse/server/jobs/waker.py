"""Tells DBOS when to look for jobs. Its own polling costs many times ours, and only backs us up."""

import threading
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from dbos import DBOS

from rulefuse.server.store import jobs
from rulefuse.server.store.database import Database
from rulefuse.server.store.watch import watch
from rulefuse.server.store.workers import QueueName

POLL_SECONDS = 0.1
LANES: dict[QueueName, list[str]] = {"compile": ["compile"], "train": ["train", "evaluate"]}

# A job's place is free only once DBOS has recorded its end, a moment after we hear of it.
_AGAIN_AFTER = (0.02, 0.1, 0.5)


class Waker:
    def __init__(self, queues: Collection[QueueName]) -> None:
        self._due = {queue: threading.Event() for queue in queues}
        self._open: set[Any] = set()

    @property
    def has_jobs(self) -> bool:
        return bool(self._open)

    def start(self, database: Database) -> None:
        for queue in self._due:
            threading.Thread(target=self._keep_waking, args=(queue,), daemon=True).start()
        watch(database, jobs.OPEN_BY_KIND, POLL_SECONDS, self._compare)

    def wake(self, *queues: QueueName) -> None:
        for queue in self._due.keys() & queues:
            self._due[queue].set()

    def _compare(self, rows: Sequence[Any]) -> None:
        """A kind that has no open job left has no row, and wakes nothing."""
        known, self._open = self._open, set(rows)
        for kind, *_ in self._open - known:
            self.wake("compile" if kind == "compile" else "train")

    def _keep_waking(self, queue: QueueName) -> NoReturn:
        due = self._due[queue]
        while True:
            for seconds in (None, *_AGAIN_AFTER):
                if due.wait(seconds) and seconds:
                    break  # To start over.
                due.clear()
                for lane in LANES[queue]:
                    DBOS.wake_queue(lane)
