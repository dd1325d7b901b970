"""The parts of one API process, and the few moves that its routes are made of."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.errors import Unauthenticated, Unavailable
from rulefuse.inference.batching import Batcher
from rulefuse.inference.runtime import choose_runtime
from rulefuse.server.api.request_log import RequestLog
from rulefuse.server.jobs.compiler import check_revision
from rulefuse.server.jobs.queue import JobQueue
from rulefuse.server.services.edits import Action, Edit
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
SERVER_ADMIN = Key("admin", "admin")


class StillCompiling(Exception):
    """The edit is saved and queued, but is not live yet. The route answers 202 with the job."""

    def __init__(self, job: JobRow) -> None:
        self.job = job


class Service:
    def __init__(self, settings: Settings) -> None:
        self._admin_digest = keys.digest_of(settings.ensure_admin_key())
        self.database = Database(settings.url)
        self.queue = JobQueue(self.database)
        runtime = choose_runtime(settings.device, settings.inference_threads)
        self.replica = Replica(self.database, runtime, settings.model_memory_mb * 2**20)
        self.batcher = Batcher(settings.inference_queue)
        self.message_buffer = MessageBuffer(self.database)
        self.request_log = RequestLog()
        self._watch = JobWatch(self.database)
        self._computing = CapacityLimiter(4)

    async def authenticate(self, secret: str | None) -> Key:
        if not secret:
            raise Unauthenticated("Send a key in the header `Authorization: Bearer KEY`.")
        digest = keys.digest_of(secret)
        if digest == self._admin_digest:
            return SERVER_ADMIN
        if digest not in self.replica.catalogue.keys and self.replica.connected:
            await self.replica.refresh()  # Another replica may have just made it.
        key = self.replica.catalogue.keys.get(digest)
        if key is None or (key.expires_at and key.expires_at < time.time()):
            raise Unauthenticated("This key is not valid. It may be mistyped, revoked or expired.")
        return key

    async def transact(self, work: Callable[[Session], T], write: bool = False) -> T:
        def run() -> T:
            with self.database.write() if write else self.database.read() as session:
                return work(session)

        return await to_thread.run_sync(run)

    async def read(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        return await self.transact(lambda session: work(session, projects.get(session, project)))

    async def write(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        """One transaction, as the project's only writer."""
        return await self.transact(lambda session: work(session, projects.lock(session, project)), write=True)

    async def change(self, project: str, work: Callable[[Session, ProjectRow], T]) -> T:
        """A write that changes answers: it returns once this replica serves it."""
        result = await self.write(project, work)
        await self.replica.sync(project)
        return result

    async def compute(self, work: Callable[[], T]) -> T:
        """For short work that is still too long for the event loop. Long work goes to an `Analyst`."""
        return await to_thread.run_sync(work, limiter=self._computing)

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
