"""Jobs: compiles, trainings and evaluations."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import Path
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.errors import Conflict
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Limit, Offset, ProjectName, moment
from rulefuse.server.api.service import Server
from rulefuse.server.store import jobs
from rulefuse.server.store.keys import Key
from rulefuse.server.store.tables import JobRow, ProjectRow

router = guarded("author", "jobs", light=True)

JobId = Annotated[str, Path(pattern=r"^[\w-]{1,64}$")]


class JobSummary(BaseModel):
    id: str
    kind: jobs.Kind
    status: jobs.Status
    progress: float = Field(description="From 0 to 1.")
    stage: str | None
    error: str | None
    created_at: datetime
    finished_at: datetime | None

    @classmethod
    def of(cls, row: JobRow, **more: Any) -> Self:
        plain = {name: getattr(row, name) for name in ("id", "kind", "status", "progress", "stage", "error")}
        finished_at = moment(row.finished_at) if row.finished_at else None
        return cls(**plain, **more, created_at=moment(row.created_at), finished_at=finished_at)


class Job(JobSummary):
    result: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = Field(
        None, description="Of a failed compile: line, column, message."
    )


class Jobs(BaseModel):
    jobs: list[JobSummary]


MAY_TAKE_LONG: dict[int | str, dict[str, Any]] = {
    202: {"model": Job, "description": "Saved, and still compiling after 30 s. Follow the job."}
}


@router.get("/jobs/{id}")
async def get_job(id: JobId, service: Server, key: Caller) -> Job:
    """A job shows `succeeded` only once this replica serves what it made."""
    job, project = await service.transact(lambda session: _visible(session, id, key))
    if job.status == "succeeded":
        await service.replica.sync(project)
    return Job.of(job, result=job.result, errors=job.fault["details"].get("errors") if job.fault else None)


@router.post("/jobs/{id}/cancel")
async def cancel_job(id: JobId, service: Server, key: Caller) -> Job:
    """Nothing that a cancelled job made goes live."""

    def cancel(session: Session) -> None:
        with suppress(jobs.JobEnded):
            jobs.cancel(session, jobs.open_job(session, id, lock=True)[0])

    _, project = await service.transact(lambda session: _visible(session, id, key))
    await service.transact(cancel, write=True, project=project)
    job = await get_job(id, service, key)
    if job.status != "cancelled":
        raise Conflict(f"The job has already {job.status}.")
    return job


@router.get(f"{PROJECT}/jobs")
async def list_jobs(
    project: ProjectName,
    service: Server,
    kind: jobs.Kind | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Jobs:
    """Newest first, without their results."""
    rows = await service.read(project, lambda session, row: jobs.recent(session, row, kind, limit, offset))
    await service.replica.sync(project)
    return Jobs(jobs=[JobSummary.of(row) for row in rows])


def _visible(session: Session, job_id: str, key: Key) -> tuple[JobRow, str]:
    job = jobs.get(session, job_id)
    project = session.get_one(ProjectRow, job.project_id).name
    if key.project not in (None, project):
        raise jobs.missing(job_id)
    return job, project
