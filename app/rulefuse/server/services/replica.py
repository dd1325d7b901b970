"""This process's copy of the projects and keys, which follows the database and outlives it.

Requests read only memory. A poll notices changes; each project then reloads in a thread and is swapped in
whole, so a request sees one revision and one model, and never waits for a swap.
"""

import asyncio
import ctypes
from collections import OrderedDict
from contextlib import suppress
from weakref import WeakValueDictionary

from rulefuse.data.artifacts import ModelKey
from rulefuse.errors import NotFound, Unavailable
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.server.logs import log
from rulefuse.server.services.link import LOST, Link
from rulefuse.server.services.snapshot import Loaded, ModelCache, Snapshot, load_model, load_snapshot
from rulefuse.server.store import catalogue, models, projects, revisions
from rulefuse.server.store.catalogue import Catalogue, Head
from rulefuse.server.store.database import Database
from rulefuse.server.store.watch import watch

POLL_SECONDS = 0.24
# Even if nothing has changed: to hear the workers, and to notice a database that has frozen.
REFRESH_SECONDS = 2
LOADERS = 3


class Replica:
    def __init__(self, database: Database, runtime: Runtime, budget_bytes: int) -> None:
        self.runtime = runtime
        self.link = Link(database, self._drop_deleted)
        self.ready = False
        self.nbytes = 0
        self._database = database
        self._budget = budget_bytes
        self._snapshots: OrderedDict[str, Snapshot] = OrderedDict()  # least recently used first
        self._models: ModelCache = WeakValueDictionary()
        self._loads: dict[str, asyncio.Task[Snapshot]] = {}
        self._loaders = asyncio.Semaphore(LOADERS)
        self._failed: dict[str, Head] = {}

    def peek(self, name: str) -> Snapshot | None:
        return self._snapshots.get(name)

    async def snapshot(self, name: str) -> Snapshot:
        if snapshot := self._snapshots.get(name):
            self._snapshots.move_to_end(name)
            return snapshot
        if name not in self.link.catalogue.projects:
            await self.link.refresh()  # Another replica may have just created it.
        return await self._catch_up(name, wanted=True)

    async def hear(self) -> None:
        """Learns which projects and keys there are now."""
        await self.link.refresh()
        if not self.link.connected:
            raise Unavailable(LOST)

    async def sync(self, name: str) -> None:
        """Returns once this replica answers from all that was committed before the call."""
        await self.hear()
        if name in self._snapshots or name in self._loads:
            with suppress(NotFound):
                await self._catch_up(name)

    async def current(self, name: str) -> Snapshot:
        """For authors, who must see what they last wrote through any replica."""
        await self.sync(name)
        return await self.snapshot(name)

    async def compiled(self, name: str) -> revisions.LoadedRevision:
        """The current rules and lists, for a route that needs no model."""
        return (await self.current(name)).compiled

    async def open_model(self, project: str, key: ModelKey, number: int) -> Loaded:
        """Proves that a version loads. While the caller holds the result, activating it loads nothing."""

        def load() -> Loaded:
            with self._database.read() as session:
                row = models.get(session, projects.get(session, project), key, number)
                return load_model(session, row, self.runtime, self._models)

        async with self._loaders:
            return await self.link.run(load)

    async def follow(self) -> None:
        """Runs for the life of the process."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        watch(
            self._database, catalogue.SUMMARY, POLL_SECONDS, lambda _: loop.call_soon_threadsafe(changed.set)
        )

        def look_again(load: asyncio.Task[Snapshot]) -> None:
            """The project may have changed once more while it was being loaded."""
            if not load.cancelled() and not load.exception():
                changed.set()

        tried: set[Head] = set()
        preload, preloaded = asyncio.create_task(self._preload(tried)), self.link.catalogue
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(REFRESH_SECONDS):
                    await changed.wait()
            changed.clear()
            try:
                await self.link.refresh()
            except Exception:
                log.exception("poll failed")
            if not self.link.connected:
                preloaded = Catalogue()
                continue
            for name, snapshot in self._snapshots.items():
                head = self.link.catalogue.projects[name]
                if head.state != snapshot.state and self._failed.get(name) != head:
                    self._start_load(head, wanted=False).add_done_callback(look_again)
            if preload.done() and preloaded is not self.link.catalogue:
                preload, preloaded = asyncio.create_task(self._preload(tried)), self.link.catalogue

    async def _preload(self, tried: set[Head]) -> None:
        """Fills spare memory, so that first requests are quick and an outage finds the projects loaded."""
        heads = self.link.catalogue.projects.values()
        tried.intersection_update(heads)
        for head in heads:
            fresh = head.name not in self._snapshots and head not in tried
            if fresh and self.link.connected and self.nbytes + 2 * head.model_bytes < self._budget:
                await asyncio.wait([load := self._start_load(head, wanted=False)])
                if not isinstance(load.exception(), Unavailable):
                    tried.add(head)
        self.ready = True

    async def _catch_up(self, name: str, wanted: bool = False) -> Snapshot:
        """Projects that load and evict each other still each answer the request that asked for them."""
        head = self.link.catalogue.projects.get(name)
        if head is None:
            raise projects.missing(name)
        snapshot = self._snapshots.get(name)
        if (snapshot is None or snapshot.state != head.state) and name in self._loads:
            snapshot = await asyncio.shield(self._loads[name])
        if snapshot is None or snapshot.state != head.state:
            # A load that starts now reads that state or a later one.
            snapshot = await asyncio.shield(self._start_load(head, wanted))
        return snapshot

    def _start_load(self, head: Head, wanted: bool) -> asyncio.Task[Snapshot]:
        if head.name not in self._loads:
            task = self._loads[head.name] = asyncio.create_task(self._load(head.name, wanted))
            task.add_done_callback(lambda _: self._loaded(head, task))
        return self._loads[head.name]

    async def _load(self, name: str, wanted: bool) -> Snapshot:
        def load() -> Snapshot:
            with self._database.read() as session:
                project, previous = projects.get(session, name), self._snapshots.get(name)
                return load_snapshot(session, project, previous, self.runtime, self._models)

        try:
            async with self._loaders:
                snapshot = await self.link.run(load)
        finally:
            del self._loads[name]
        if (head := self.link.catalogue.projects.get(name)) and head.state.id == snapshot.id:
            unasked = not wanted and name not in self._snapshots
            self._snapshots[name] = snapshot
            self._snapshots.move_to_end(name, last=not unasked)
            while self._weigh() > self._budget and len(self._snapshots) > 1:
                self._snapshots.popitem(last=False)
        return snapshot

    def _loaded(self, head: Head, task: asyncio.Task[Snapshot]) -> None:
        error = None if task.cancelled() else task.exception()
        self._failed.pop(head.name, None)
        if error and not isinstance(error, Unavailable | NotFound):
            self._failed[head.name] = head
            log.error("project not loaded", project=head.name, exc_info=error)
        asyncio.get_running_loop().run_in_executor(None, release_memory)

    def _drop_deleted(self) -> None:
        for name, snapshot in list(self._snapshots.items()):
            if (head := self.link.catalogue.projects.get(name)) is None or head.state.id != snapshot.id:
                del self._snapshots[name]
        self._weigh()

    def _weigh(self) -> int:
        loaded = self._snapshots.values()
        shared = {snapshot.lexicon for snapshot in loaded if snapshot.lexicon is not None}
        self.nbytes = sum(snapshot.nbytes for snapshot in loaded) + sum(words.nbytes for words in shared)
        return self.nbytes


class LazyReplica(Replica):
    """A helper's, which does not follow: it loads a change only when a route asks for the project."""

    _compiled: revisions.LoadedRevision | None = None

    async def sync(self, name: str) -> None:
        await self.hear()

    async def snapshot(self, name: str) -> Snapshot:
        for other in self._snapshots.keys() - {name}:
            del self._snapshots[other]
        return await self._catch_up(name, wanted=True)

    async def compiled(self, name: str) -> revisions.LoadedRevision:
        known = snapshot.compiled if (snapshot := self.peek(name)) else None

        def load() -> revisions.LoadedRevision:
            with self._database.read() as session:
                return revisions.load(session, projects.get(session, name), self._compiled or known)

        self._compiled = await self.link.run(load)
        return self._compiled


def release_memory() -> None:
    """glibc keeps freed memory unless asked, and every swap of a model would add to it."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
