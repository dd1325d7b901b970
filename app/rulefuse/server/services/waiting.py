"""Waits for jobs to end. All waiters share one poll, so that many editors do not crowd out the compiler."""

import asyncio
import time
from contextlib import suppress

from rulefuse.errors import Unavailable
from rulefuse.server.services.link import Link
from rulefuse.server.store import jobs
from rulefuse.server.store.database import Database

# Most edits end within a tenth of a second. Once all have waited longer, polling slows to leave them the CPU.
QUICKEST, SLOWEST = 0.015, 0.2


class JobWatch:
    def __init__(self, database: Database, link: Link) -> None:
        self._database, self._link = database, link
        self._waiters: dict[str, asyncio.Event] = {}
        self._last_arrival = 0.0
        self._poller: asyncio.Task[None] | None = None

    async def wait(self, job_id: str, seconds: float) -> None:
        """Returns when the job has ended, the time is up, or the database is lost."""
        waiter = self._waiters[job_id] = asyncio.Event()
        self._last_arrival = time.monotonic()
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.wait(), seconds)
        finally:
            del self._waiters[job_id]

    async def _poll(self) -> None:
        while self._waiters:
            await asyncio.sleep(min(max((time.monotonic() - self._last_arrival) / 15, QUICKEST), SLOWEST))
            waiters = dict(self._waiters)
            for job_id in waiters.keys() - await self._still_open(list(waiters)):
                waiters[job_id].set()

    async def _still_open(self, ids: list[str]) -> set[str]:
        def read() -> set[str]:
            with self._database.read() as session:
                return jobs.still_open(session, ids)

        with suppress(Unavailable):
            return await self._link.run(read)
        return set()
