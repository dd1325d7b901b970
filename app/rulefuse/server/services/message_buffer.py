"""Keeps classified messages for review, without ever slowing or failing the request that brought them."""

import asyncio
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial

from rulefuse.data.traffic import Served
from rulefuse.errors import NotFound, Unavailable
from rulefuse.server.logs import log
from rulefuse.server.services.link import Link
from rulefuse.server.store import erasure, messages, projects
from rulefuse.server.store.database import Database

BUFFERED = 5_000
FLUSH_SECONDS = 0.5
# Two, so that one may wait for a lock.
WRITERS = 2
# A write takes milliseconds. One that is this old waits for a lock, such as a large import's.
OVERDUE_SECONDS = 3


class MessageBuffer:
    """Under more load than its buffer holds, or while the database is away, messages are dropped."""

    def __init__(self, database: Database, link: Link) -> None:
        self._database, self._link = database, link
        self._buffers: defaultdict[str, deque[Served]] = defaultdict(partial(deque, maxlen=BUFFERED))
        self._timer: asyncio.TimerHandle | None = None
        self._storing: dict[str, asyncio.Task[None]] = {}
        self._overdue_at: dict[str, float] = {}
        self._writers = asyncio.Semaphore(WRITERS)

    def note(self, project: str, served: Served) -> None:
        self._buffers[project].append(served)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._on_time)

    async def flush(self, project: str | None = None) -> None:
        """Returns once the project's messages, or all, are stored or dropped."""
        names = [project] if project else [*self._buffers, *self._storing]
        for _ in range(2):  # What was being stored already, then what came meanwhile.
            if tasks := [task for name in names if (task := self._start(name))]:
                await asyncio.wait(tasks)

    async def catch_up(self, project: str) -> None:
        """As `flush`, but a write that is overdue holds up no reader. Its messages are stored later."""
        if self._start(project):
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._overdue_at[project]):
                    await self.flush(project)

    def _on_time(self) -> None:
        for name in list(self._buffers):
            self._start(name)
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(FLUSH_SECONDS, self._on_time) if self._buffers else None

    def _start(self, name: str) -> asyncio.Task[None] | None:
        """One write a project at a time, so a project that is locked delays only its own messages."""
        if name not in self._storing and name in self._buffers:
            self._storing[name] = asyncio.create_task(self._store(name, self._buffers.pop(name)))
            self._overdue_at[name] = asyncio.get_running_loop().time() + OVERDUE_SECONDS
        return self._storing.get(name)

    async def _store(self, name: str, traffic: deque[Served]) -> None:
        def write() -> None:
            with self._database.write() as session:
                project = projects.lock(session, name)
                if projects.settings_of(project).keep_messages:
                    messages.record(session, project, erasure.not_erased(session, project, traffic))

        try:
            async with self._writers:
                await self._link.run(write)
        except (Unavailable, NotFound):
            pass
        except Exception as error:
            log.error("messages not kept", project=name, error=type(error).__name__)
        finally:
            del self._storing[name], self._overdue_at[name]
