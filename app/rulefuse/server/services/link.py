"""An API process's link to the database: what it last heard, and calls that end when it falls silent."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from rulefuse.errors import Unavailable
from rulefuse.server.logs import log
from rulefuse.server.priority import TURN_SECONDS
from rulefuse.server.store import catalogue
from rulefuse.server.store.catalogue import Catalogue
from rulefuse.server.store.database import Database
from rulefuse.server.store.workers import QUEUES, Beat, beats

T = TypeVar("T")

# The catalogue's query takes a millisecond and waits for no lock. A database that is silent for this long is
# frozen, which no socket option shows: its kernel still acknowledges every packet.
SILENT_SECONDS = 5
# How long a request waits to learn whether a lost database is back.
RETRY_SECONDS = 2
# A worker beats every two seconds, and we listen as often.
WORKER_SECONDS = 8
# Loading a large project is a good part of a second of Python. Meanwhile threads take turns this short.
SHORT_TURN_SECONDS = 0.0002

LOST = "The database is not available. If this was a write, it may have been saved."


class Link:
    def __init__(self, database: Database, changed: Callable[[], None]) -> None:
        """`changed` is called with each new catalogue."""
        self.catalogue = Catalogue()
        self.connected = True
        # A pool and threads of its own: a revoked key must not wait behind anyone's writes.
        self._database = Database(database.address)
        self._threads = CapacityLimiter(10)  # One at a time, but those on a frozen connection stay taken.
        self._changed = changed
        self._next: asyncio.Task[None] | None = None
        self._asking = asyncio.Lock()
        self._guarded: set[asyncio.Timeout] = set()
        self._running = 0
        self._first_heard: dict[Beat, float] = {}

    @property
    def workers(self) -> dict[str, int] | None:
        """How many serve each queue: those whose count has moved lately. No clocks are compared."""
        since = time.monotonic() - WORKER_SECONDS
        alive = [beat for beat, heard in self._first_heard.items() if heard > since]
        serving: dict[str, int] = {queue: sum(queue in beat.queues for beat in alive) for queue in QUEUES}
        return serving if self.connected else None

    async def refresh(self) -> None:
        """Callers that arrive together share one query, which starts after the last of them has asked."""
        task = self._next = self._next or asyncio.create_task(self._ask())
        if await _ends_within(task, SILENT_SECONDS if self.connected else RETRY_SECONDS):
            task.result()
        elif self.connected:
            self._give_up()

    @asynccontextmanager
    async def guard(self) -> AsyncIterator[None]:
        """Around whatever waits for the database."""
        if not self.connected:
            await self.refresh()
            if not self.connected:
                raise Unavailable("The database is not available. Try again shortly.")
        try:
            async with asyncio.timeout(None) as waiting:
                self._guarded.add(waiting)
                yield
        except TimeoutError:
            raise Unavailable(LOST) from None
        finally:
            self._guarded.discard(waiting)

    async def run(self, work: Callable[[], T]) -> T:
        """In a thread, which is left behind if the database freezes."""
        async with self.guard():
            with self._loop_first():
                return await to_thread.run_sync(work, abandon_on_cancel=True)

    @contextmanager
    def _loop_first(self) -> Iterator[None]:
        """A request asks for the interpreter several times, and each time waits out a thread's turn."""
        self._running += 1
        sys.setswitchinterval(SHORT_TURN_SECONDS)
        try:
            yield
        finally:
            self._running -= 1
            if not self._running:
                sys.setswitchinterval(TURN_SECONDS)

    async def _ask(self) -> None:
        async with self._asking:
            self._next = None
            reading = asyncio.create_task(
                to_thread.run_sync(self._read, abandon_on_cancel=True, limiter=self._threads)
            )
            try:
                if not await _ends_within(reading, SILENT_SECONDS):
                    return self._give_up()
                latest, current = reading.result()
            except Unavailable:
                return self._note(connected=False)
            finally:
                reading.cancel()
            now, heard = time.monotonic(), self._first_heard if self.connected else {}
            self._first_heard = {beat: heard.get(beat, now) for beat in current}
            self._note(connected=True)
            if latest is not self.catalogue:
                self.catalogue = latest
                self._changed()
        return None

    def _read(self) -> tuple[Catalogue, list[Beat]]:
        with self._database.read() as session:
            return catalogue.read(session, self.catalogue), beats(session)

    def _give_up(self) -> None:
        self._note(connected=False)
        while self._guarded:
            with suppress(RuntimeError):  # It has just ended.
                self._guarded.pop().reschedule(0)

    def _note(self, connected: bool) -> None:
        if connected != self.connected:
            log.warning("database is back" if connected else "database lost; serving from memory")
        self.connected = connected


async def _ends_within(task: asyncio.Task[T], seconds: int) -> bool:
    """A second at a time, so that a stall of this process is not blamed on the database."""
    for _ in range(seconds):
        if (await asyncio.wait([task], timeout=1))[0]:
            return True
    return False
