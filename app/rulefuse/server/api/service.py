"""The parts of one API process, and the few moves that its routes are made of."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from pydantic import SecretStr
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.data.traffic import Served
from rulefuse.errors import Unauthenticated, Unavailable
from rulefuse.inference.runtime.batching import Batcher
from rulefuse.inference.runtime.onnx import choose_runtime
from rulefuse.server.api.heavy import Offload
from rulefuse.server.api.request_log import RequestLog
from rulefuse.server.jobs.compiler import check_revision
from rulefuse.server.jobs.queue import JobQueue
from rulefuse.server.services.answer_counts import AnswerCounts
from rulefuse.server.services.edits import Action, Edit
from rulefuse.server.services.fair_limiter import FairLimiter
from rulefuse.server.services.message_buffer import MessageBuffer
from rulefuse.server.services.replica import Replica
from rulefuse.server.services.waiting import JobWatch
from rulefuse.server.settings import Settings
from rulefuse.server.store import jobs, keys, projects
from rulefuse.server.store.database import Database
from rulefuse.server.store.keys import Key
from rulefuse.server.store.tables import JobRow, ProjectRow

T = TypeVar("T")

EDIT_WAIT_SECONDS = 30
# Writers wait for locks with a connection in hand. The rest of the pool is kept for readers.
WRITERS = 10
SERVER_ADMIN = Key("admin", "admin")


class StillCompiling(Exception):
    """The edit is saved and queued, but is not live yet. The route answers 202 with the job."""

    def __init__(self, job: JobRow) -> None:
        self.job = job


class Service:
    _REPLICA = Replica

    def __init__(self, settings: Settings) -> None:
        admin_key = settings.ensure_admin_key()
        # Helpers start later, when the key's file may have been changed or taken away.
        self.settings = settings.model_copy(update={"admin_key": SecretStr(admin_key)})
        self._admin_digest = keys.digest_of(admin_key)
        self.database = Database(settings.url)
        self.queue = JobQueue(self.database)
        runtime = choose_runtime(settings.device, settings.inference_threads)
        self.replica = self._REPLICA(self.database, runtime, settings.model_memory_mb * 2**20)
        self.batcher = Batcher(settings.inference_queue)
        self.message_buffer = MessageBuffer(self.database, self.replica.link)
        self.answer_counts = AnswerCounts(self.database, self.replica.link)
        self.request_log = RequestLog(self.answer_counts)
        self.explaining = CapacityLimiter(1)
        # One at a time, so that a flood of feedback puts only one write ahead of an author's.
        self.feedback = FairLimiter(1, WRITERS // 2)
        self._link = self.replica.link
        self._watch = JobWatch(self.database, self._link)
        self._writers = FairLimiter(1, WRITERS)
        self._computing = CapacityLimiter(4)

    async def authenticate(self, secret: str | None) -> Key:
        if not secret:
            raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
        digest = keys.digest_of(secret)
        if digest == self._admin_digest:
            return SERVER_ADMIN
        if digest not in self._link.catalogue.keys and self._link.connected:
            await self._link.refresh()  # Another replica may have just made it.
        key = self._link.catalogue.keys.get(digest)
        if key is None or (key.expires_at and key.expires_at < time.time()):
            raise Unauthenticated("This key is not valid. It may be mistyped, revoked or expired.")
        return key

    def offload(self, project: str | None, serving: bool = False) -> None:
        """Returns only in a helper process. `serving` says that a bot is waiting, not an author.

        A helper may have to load the project, so without the database this process answers a bot after all.
        """
        if self._link.connected or not serving:
            raise Offload(project, serving)

    def record(
        self, project: str, source: str, reason: str | None, intent: str | None, kept: Served | None
    ) -> None:
        """Counts an answer, and keeps its message for review."""
        self.request_log.count(project, source, reason, intent)
        if kept is not None:
            self.message_buffer.note(project, kept)

    async def transact(
        self, work: Callable[[Session], T], write: bool = False, project: str | None = None
    ) -> T:
        """A write names the project that it will lock, and waits for it here, holding no connection."""

        def run() -> T:
            with self.database.write() if write else self.database.read() as session:
                return work(session)

        if not write:
            return await self._link.run(run)
        async with self._writers.take(project or object()):
            return await self._link.run(run)

    async def read(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        return await self.transact(lambda session: work(session, projects.get(session, project)))

    async def write(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        """One transaction, as the project's only writer."""
        return await self.transact(
            lambda session: work(session, projects.lock(session, project)), True, project
        )

    async def change(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        """A write that changes answers: it returns once this replica serves it."""
        result = await self.write(project, work)
        await self.replica.sync(project)
        return result

    async def compute(self, work: Callable[[], T], threads: CapacityLimiter | None = None) -> T:
        """For a light route's work that is still too long for the event loop."""
        return await to_thread.run_sync(work, limiter=threads or self._computing)

    async def edit(
        self,
        project: str,
        key: Key,
        action: Action,
        expected: list[int] | None,
        attached: Files | None = None,
    ) -> dict[str, Any]:
        """Queues a write to rules or lists, and returns its result once it is live here."""

        def submit(session: Session, row: ProjectRow) -> JobRow:
            check_revision(expected, row.revision)
            return self.queue.submit(
                session, row, "compile", Edit(action=action, expected=expected), key.id, attached
            )

        job = queued = await self.write(project, submit)
        await self._watch.wait(queued.id, EDIT_WAIT_SECONDS)
        # The edit is saved: a 503 now would have the client send it twice.
        with suppress(Unavailable):
            job = await self.transact(lambda session: jobs.get(session, queued.id))
        if job.status in jobs.OPEN:
            raise StillCompiling(job)
        if job.result is None:
            raise jobs.failure(job)
        await self.replica.sync(project)
        return job.result


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Server = Annotated[Service, Depends(service_of)]
