"""Gathers the counts of answers in memory, and stores them now and then."""

import asyncio
from collections import Counter, defaultdict
from functools import partial

from rulefuse.errors import NotFound
from rulefuse.server.logs import log
from rulefuse.server.services.link import Link
from rulefuse.server.store import activity, projects
from rulefuse.server.store.database import Database

# One small write a project this often, whatever the load. A killed process loses no more than this.
FLUSH_SECONDS = 5

Totals = Counter[tuple[int, str]]


class AnswerCounts:
    """While the database is away, the counts wait."""

    def __init__(self, database: Database, link: Link) -> None:
        self._database, self._link = database, link
        self._waiting: defaultdict[str, Totals] = defaultdict(Counter)
        self._flushing = asyncio.Lock()

    def add(self, project: str, outcome: str, total: int) -> None:
        self._waiting[project][activity.this_hour(), outcome] += total

    async def flush(self) -> None:
        async with self._flushing:
            for project in list(self._waiting):
                totals = self._waiting.pop(project)
                try:
                    await self._link.run(partial(self._store, project, totals))
                except NotFound:
                    continue
                except Exception as error:
                    self._waiting[project].update(totals)
                    log.debug("answer counts wait", error=type(error).__name__)
                    return

    async def keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            await self.flush()

    def _store(self, name: str, totals: Totals) -> None:
        with self._database.write() as session:
            activity.add(session, projects.get(session, name), totals)
