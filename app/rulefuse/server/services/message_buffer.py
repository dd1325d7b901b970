"""Keeps classified messages for review, without ever slowing or failing the request that brought them."""

import asyncio
from collections import defaultdict, deque
from contextlib import suppress

from rulefuse.errors import NotFound, Unavailable
from rulefuse.server.logs import log
from rulefuse.server.store import messages, projects
from rulefuse.server.store.database import Database

BUFFERED = 5_000
FLUSH_SECONDS = 0.5


class MessageBuffer:
    """Under more load than the buffer holds, or while the database is away, messages are dropped."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._buffer: deque[tuple[str, str]] = deque(maxlen=BUFFERED)

    def note(self, project: str, text: str) -> None:
        self._buffer.append((project, text))

    async def flush(self) -> None:
        by_project = defaultdict(list)
        while self._buffer:
            project, text = self._buffer.popleft()
            by_project[project].append(text)
        for project, texts in by_project.items():
            try:
                await asyncio.to_thread(self._store, project, texts)
            except Exception as error:
                log.error("messages not kept", project=project, error=type(error).__name__)

    async def keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            await self.flush()

    def _store(self, name: str, texts: list[str]) -> None:
        with suppress(Unavailable, NotFound), self._database.write() as session:
            project = projects.lock(session, name)
            if projects.settings_of(project).keep_messages:
                messages.record(session, project, texts)
