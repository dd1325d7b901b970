"""Puts jobs on DBOS's queues, in the caller's transaction, and prepares the database for them."""

import time
from typing import Any, Literal

import orjson
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from pydantic import BaseModel
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import Files
from rulefuse.errors import NotFound
from rulefuse.server.store import jobs, projects, schema
from rulefuse.server.store.database import Database
from rulefuse.server.store.sqlite_file import keep_reserve
from rulefuse.server.store.tables import JobRow, ProjectRow

# DBOS's own queues. A worker of the train queue takes both of the last two.
Lane = Literal["compile", "train", "evaluate"]

APPLICATION = "rulefuse"
# Fixed: DBOS runs a workflow only under the version that queued it, so a changing one strands jobs.
APPLICATION_VERSION = "1"


class JobQueue:
    def __init__(self, database: Database) -> None:
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def submit(
        self,
        session: Session,
        project: ProjectRow,
        kind: jobs.Kind,
        request: BaseModel | dict[str, Any],
        key: str,
        attached: Files | None = None,
    ) -> JobRow:
        """The project must be locked, so that its jobs are queued in the order of their commits."""
        body = request.model_dump_json().encode() if isinstance(request, BaseModel) else orjson.dumps(request)
        job = jobs.create(session, project, kind, key, {**(attached or {}), jobs.REQUEST: body})
        options = EnqueueOptions(
            queue_name=(lane := _lane(kind, request)),
            workflow_name="compile" if lane == "compile" else "train",
            workflow_id=job.id,
            app_version=APPLICATION_VERSION,
        )
        if lane == "train":
            options["priority"] = job.turn = jobs.next_turn(session, project)
        else:
            options["queue_partition_key"] = str(project.id)
        # A model that is kept aside does not stand in for the automatic one.
        if kind == "train" and getattr(request, "activate", True):
            project.train_asked_at = time.time()
        self._client.enqueue_in_transaction(session.connection(), options, job.id)
        return job


def _lane(kind: jobs.Kind, request: object) -> Lane:
    """Scoring takes seconds, so it does not wait for trainings. A cross-validation is several of those."""
    if kind == "compile":
        return "compile"
    return "evaluate" if kind in ("evaluate", "compare") and not getattr(request, "folds", None) else "train"


def migrate(database: Database) -> None:
    """Writes nothing to a database that is up to date, which may be full."""
    keep_reserve(database)
    with schema.migration_lock(database):
        schema.upgrade(database)
        DBOS.migrate(database.address)
        try:
            with database.read() as session:
                projects.get(session, projects.DEFAULT)
        except NotFound:
            with database.write() as session:
                projects.create(session, projects.DEFAULT, {})
