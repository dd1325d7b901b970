"""The results of jobs quote messages and examples. A quote must not outlive its text."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session, undefer

from rulefuse.server.store.tables import ExampleRow, JobRow, MessageRow, ProjectRow

Report = dict[str, Any]

# For more texts than this, reading all is quicker than naming them.
_FEW = 500
_QUOTED_BY_IMPORTS = {"samples", "message_samples", "new", "only_in_project", "conflicts", "undone"}


def forget(
    session: Session,
    project: ProjectRow,
    texts: Collection[str],
    kinds: Sequence[str] = ("compare", "evaluate"),
) -> None:
    """Takes texts that were just deleted out of the results of these kinds of job."""
    if not texts:
        return
    deleted = set(texts)
    ended = select(JobRow.order).filter_by(project_id=project.id, status="succeeded")
    for order in session.scalars(ended.where(JobRow.kind.in_(kinds))).all():
        report = session.scalar(select(JobRow.result).filter_by(order=order)) or {}
        if drop_deleted(session, project, report, deleted):
            session.execute(update(JobRow).filter_by(order=order).values(result=report))


def forget_imports(session: Session, project: ProjectRow) -> None:
    """Empties the lists of texts in the reports and refusals of past imports, and keeps their counts.

    They also name the examples that an import deleted, of which nobody knows any more whose they were.
    """

    def emptied(report: Report) -> Report:
        return report | {name: type(report[name])() for name in _QUOTED_BY_IMPORTS & report.keys()}

    edits = select(JobRow).filter_by(project_id=project.id, kind="compile").options(undefer(JobRow.result))
    for job in session.scalars(edits):
        job.result = job.result and emptied(job.result)
        job.fault = job.fault and job.fault | {"details": emptied(job.fault["details"])}


def drop_deleted(
    session: Session, project: ProjectRow, report: Report, among: set[str] | None = None
) -> bool:
    """Drops the rows whose text is no longer a message or an example. True if there were any."""
    gone = {row["text"] for rows in _quoting(report) for row in rows}
    if among is not None:
        gone &= among
    for table in (ExampleRow, MessageRow):
        held = select(table.text).where(table.project_id == project.id)
        if gone:
            gone.difference_update(
                session.scalars(held.where(table.text.in_(gone)) if len(gone) <= _FEW else held)
            )
    for rows in _quoting(report):
        rows[:] = [row for row in rows if row["text"] not in gone]
    return bool(gone)


def _quoting(report: Report) -> Iterator[list[Report]]:
    for value in report.values():
        if isinstance(value, dict):
            yield from _quoting(value)
        elif isinstance(value, list) and value and isinstance(value[0], dict) and "text" in value[0]:
            yield value
