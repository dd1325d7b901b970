"""This process's copy of the projects and keys, which follows the database and outlives it.

Requests read only memory. A poll notices changes; each project then reloads in a thread and is swapped in
whole, so a request sees one revision and one model, and never waits for a swap.
"""

import asyncio
import ctypes
import time
from collections import OrderedDict
from contextlib import suppress
from weakref import WeakValueDictionary

from rulefuse.data.artifacts import ModelKey
from rulefuse.errors import NotFound, Unavailable
from rulefuse.inference.runtime import Runtime
from rulefuse.server.logs import log
from rulefuse.server.services.snapshot import Loaded, Snapshot, load_model, load_snapshot
from rulefuse.server.store import catalogue, models, projects
from rulefuse.server.store.catalogue import Catalogue, Head
from rulefuse.server.store.database import Database

POLL_SECONDS = 0.15
LOADERS = 3


class Replica:
    def __init__(self, database: Database, runtime: Runtime, budget_bytes: int) -> None:
        self.runtime = runtime
        self.catalogue = Catalogue()
        self.connected = True
        self.ready = False
        self._database = database
        self._budget = budget_bytes
        self._snapshots: OrderedDict[str, Snapshot] = OrderedDict()  # least recently used first
        self._models: WeakValueDictionary[int, Loaded] = WeakValueDictionary()
        self._loads: dict[str, asyncio.Task[Snapshot]] = {}
        self._loaders = asyncio.Semaphore(LOADERS)
        self._tried: dict[str, Head] = {}
        self._refreshing = asyncio.Lock()
        self._refreshed_at = 0.0

    @property
    def nbytes(self) -> int:
        return sum(snapshot.nbytes for snapshot in self._snapshots.values())

    def peek(self, name: str) -> Snapshot | None:
        return self._snapshots.get(name)

    async def snapshot(self, name: str) -> Snapshot:
        if snapshot := self._snapshots.get(name):
            self._snapshots.move_to_end(name)
            return snapshot
        if name not in self.catalogue.projects:
            await self.refresh()  # Another replica may have just created it.
        return await self._catch_up(name, wanted=True)

    async def sync(self, name: str) -> None:
        """Returns once this replica answers from all that was committed before the call."""
        await self.refresh()
        if not self.connected:
            raise Unavailable("The database is not available. If this was a write, it may have been saved.")
        if name in self._snapshots or name in self._loads:
            with suppress(NotFound):
                await self._catch_up(name)

    async def current(self, name: str) -> Snapshot:
        """For authors, who must see what they last wrote through any replica."""
        await self.sync(name)
        return await self.snapshot(name)

    async def open_model(self, project: str, key: ModelKey, number: int) -> Loaded:
        """Proves that a version loads. While the caller holds the result, activating it loads nothing."""

        def load() -> Loaded:
            with self._database.read() as session:
                row = models.get(session, projects.get(session, project), key, number)
                return load_model(session, row, self.runtime, self._models)

        async with self._loaders:
            return await asyncio.to_thread(load)

    async def refresh(self) -> None:
        """Callers that arrive together share one query."""
        asked_at = time.monotonic()
        async with self._refreshing:
            if self._refreshed_at > asked_at:
                return
            self._refreshed_at = time.monotonic()
            try:
                latest = await asyncio.to_thread(self._read_catalogue)
            except Unavailable:
                self._note_connection(False)
                return
            self._note_connection(True)
            if latest is not self.catalogue:
                self.catalogue = latest
                for name, snapshot in list(self._snapshots.items()):
                    if (head := latest.projects.get(name)) is None or head.id != snapshot.id:
                        del self._snapshots[name]

    async def follow(self) -> None:
        """Runs for the life of the process."""
        await asyncio.gather(self._poll(), self._preload())

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self.refresh()
            except Exception:
                log.exception("poll failed")
            for name, snapshot in self._snapshots.items():
                head = self.catalogue.projects[name]
                if self.connected and head.version > snapshot.version and self._tried.get(name) != head:
                    self._start_load(head, wanted=False)

    async def _preload(self) -> None:
        """Fills spare memory, so that first requests are quick and an outage finds the projects loaded."""
        while True:
            for name, head in self.catalogue.projects.items():
                fresh = name not in self._snapshots and self._tried.get(name) != head
                if fresh and self.connected and self.nbytes + 2 * head.model_bytes < self._budget:
                    await asyncio.wait([self._start_load(head, wanted=False)])
            self.ready = True
            await asyncio.sleep(POLL_SECONDS)

    async def _catch_up(self, name: str, wanted: bool = False) -> Snapshot:
        """Projects that load and evict each other still each answer the request that asked for them."""
        head = self.catalogue.projects.get(name)
        if head is None:
            raise projects.missing(name)
        snapshot = self._snapshots.get(name)
        while snapshot is None or (snapshot.id, snapshot.version) < (head.id, head.version):
            snapshot = await asyncio.shield(self._start_load(head, wanted))
        return snapshot

    def _start_load(self, head: Head, wanted: bool) -> asyncio.Task[Snapshot]:
        if head.name not in self._loads:
            self._tried[head.name] = head
            task = self._loads[head.name] = asyncio.create_task(self._load(head.name, wanted))
            task.add_done_callback(lambda _: self._loaded(head.name, task))
        return self._loads[head.name]

    async def _load(self, name: str, wanted: bool) -> Snapshot:
        def load(previous: Snapshot | None) -> Snapshot:
            with self._database.read() as session:
                return load_snapshot(
                    session, projects.get(session, name), previous, self.runtime, self._models
                )

        try:
            async with self._loaders:
                snapshot = await asyncio.to_thread(load, self._snapshots.get(name))
        finally:
            del self._loads[name]
        if (head := self.catalogue.projects.get(name)) and head.id == snapshot.id:
            unasked = not wanted and name not in self._snapshots
            self._snapshots[name] = snapshot
            self._snapshots.move_to_end(name, last=not unasked)
            while len(self._snapshots) > 1 and self.nbytes > self._budget:
                self._snapshots.popitem(last=False)
        return snapshot

    def _loaded(self, name: str, task: asyncio.Task[Snapshot]) -> None:
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Unavailable):
            self._tried.pop(name, None)
        elif error and not isinstance(error, NotFound):
            log.error("project not loaded", project=name, exc_info=error)
        asyncio.get_running_loop().run_in_executor(None, _release_memory)

    def _read_catalogue(self) -> Catalogue:
        with self._database.read() as session:
            return catalogue.read(session, self.catalogue)

    def _note_connection(self, connected: bool) -> None:
        if connected != self.connected:
            log.warning("database is back" if connected else "database lost; serving from memory")
        self.connected = connected


def _release_memory() -> None:
    """glibc keeps freed memory unless asked, and every swap of a model would add to it."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
