"""Jobs as users see them. A job ends once: whoever ends it first wins, under the project's lock."""

import time
import uuid
from typing import Any, Literal

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session, undefer

from rulefuse import errors, limits
from rulefuse.data.artifacts import Files
from rulefuse.errors import NotFound, Overloaded, RulefuseError
from rulefuse.server.store import files
from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import JobRow, JobTotalRow, ProjectRow

Kind = Literal["compile", "train", "evaluate", "compare", "sequence"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

OPEN = ("queued", "running")
REQUEST = "request"
# Changes whenever a job is added or ends.
OPEN_BY_KIND = (
    select(JobRow.kind, func.count(), func.max(JobRow.order))
    .where(JobRow.status.in_(OPEN))
    .group_by(JobRow.kind)
)


class JobEnded(Exception):
    """The job was cancelled, finished by another worker, or deleted with its project."""


def create(session: Session, project: ProjectRow, kind: Kind, key: str, attached: Files) -> JobRow:
    editing = kind == "compile"
    limit = limits.QUEUED_EDITS if editing else limits.QUEUED_JOBS
    if sum((job.kind == "compile") == editing for job in unfinished(session, project)) >= limit:
        what = "edits" if editing else "jobs"
        raise Overloaded(f"The project already has {limit} {what} waiting. Let them finish, or cancel some.")
    job = JobRow(id=uuid.uuid4().hex, project_id=project.id, kind=kind, key=key, result=None)
    session.add(job)
    session.flush()
    files.link(session, job, files.put(session, attached))
    return job


def get(session: Session, job_id: str) -> JobRow:
    job = session.scalar(select(JobRow).filter_by(id=job_id).options(undefer(JobRow.result)))
    if job is None:
        raise missing(job_id)
    return job


def missing(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id!r}.")


def request(session: Session, job: JobRow) -> bytes:
    return files.read(session, files.listing(session, job)[REQUEST])


def unfinished(session: Session, project: ProjectRow | None = None) -> list[JobRow]:
    query = select(JobRow).where(JobRow.status.in_(OPEN))
    return list(session.scalars(query.filter_by(project_id=project.id) if project else query))


def next_turn(session: Session, project: ProjectRow) -> int:
    """The round in which the project's next training runs. Each project has one in a round."""
    waiting = select(JobRow.turn).where(JobRow.status.in_(OPEN), JobRow.turn.is_not(None))
    current = session.scalar(waiting.order_by(JobRow.turn).limit(1))
    own = session.scalar(waiting.filter_by(project_id=project.id).order_by(JobRow.turn.desc()).limit(1))
    return own + 1 if own else current or 1


def still_open(session: Session, ids: list[str]) -> set[str]:
    return set(session.scalars(select(JobRow.id).where(JobRow.id.in_(ids), JobRow.status.in_(OPEN))))


def recent(session: Session, project: ProjectRow, kind: Kind | None, limit: int, offset: int) -> list[JobRow]:
    query = select(JobRow).filter_by(project_id=project.id, **({"kind": kind} if kind else {}))
    return list(session.scalars(query.order_by(JobRow.order.desc()).limit(limit).offset(offset)))


def open_job(session: Session, job_id: str, lock: bool = False) -> tuple[JobRow, ProjectRow]:
    """The job and its project, if it is still to be done. With `lock`, it stays so until the commit."""
    query = select(ProjectRow).where(
        ProjectRow.id == select(JobRow.project_id).filter_by(id=job_id).scalar_subquery()
    )
    project = session.scalar(query.with_for_update(key_share=True) if lock else query)
    job = session.scalar(select(JobRow).filter_by(id=job_id).execution_options(populate_existing=True))
    if project is None or job is None or job.status not in OPEN:
        raise JobEnded
    return job, project


def report(session: Session, job_id: str, progress: float, stage: str) -> None:
    statement = update(JobRow).where(JobRow.id == job_id, JobRow.status.in_(OPEN)).returning(JobRow.id)
    if not session.scalar(statement.values(status="running", progress=progress, stage=stage)):
        raise JobEnded


def interrupt(session: Session, ids: list[str]) -> None:
    """They wait for a worker again, and will start from the beginning."""
    statement = update(JobRow).where(JobRow.id.in_(ids), JobRow.status == "running")
    session.execute(statement.values(status="queued", progress=0.0, stage=None))


def succeed(session: Session, job: JobRow, result: dict[str, Any]) -> None:
    job.result, job.progress = result, 1.0
    _end(session, job, "succeeded")


def fail(session: Session, job: JobRow, error: RulefuseError) -> None:
    kind = next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == errors.__name__)
    job.error = error.message.encode(errors="replace").decode().replace("\0", "")
    job.fault = {"kind": kind, "details": error.details}
    _end(session, job, "failed")


def cancel(session: Session, job: JobRow) -> None:
    _end(session, job, "cancelled")


def failure(job: JobRow) -> RulefuseError:
    """The error that `fail` stored, to raise again in the process that waited for the job."""
    if job.fault is None:
        return errors.Conflict("The job was cancelled.")
    error: RulefuseError = getattr(errors, job.fault["kind"])(job.error, **job.fault["details"])
    return error


def totals(session: Session) -> list[JobTotalRow]:
    return list(session.scalars(select(JobTotalRow)))


def prune(session: Session, keep: int) -> None:
    """Keeps each project's newest `keep` of each kind, so that edits do not push trainings out."""
    place = func.row_number().over(
        partition_by=(JobRow.project_id, JobRow.kind), order_by=JobRow.order.desc()
    )
    ranked = select(JobRow.order, place.label("place")).subquery()
    old = select(ranked.c.order).where(ranked.c.place > keep)
    # The grace lets whoever waits for a job still read how it ended.
    session.execute(delete(JobRow).where(JobRow.order.in_(old), JobRow.finished_at < time.time() - 60))


def _end(session: Session, job: JobRow, status: Status) -> None:
    job.status, job.stage, job.finished_at = status, None, time.time()
    files.unlink(session, job)
    counted = upsert(session, JobTotalRow).values(kind=job.kind, status=status, total=1)
    session.execute(
        counted.on_conflict_do_update(
            index_elements=["kind", "status"], set_={"total": JobTotalRow.total + 1}
        )
    )
