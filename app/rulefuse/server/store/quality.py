"""A project's measured quality over time: a point for each change of the figures or of the model."""

from itertools import pairwise
from typing import Any

from sqlalchemy import and_, exists, select
from sqlalchemy.orm import Session

from rulefuse.server.store.tables import ProjectRow, QualityRow

POINTS = 200

_CURRENT = and_(QualityRow.project_id == ProjectRow.id, QualityRow.version == ProjectRow.version)


def history(session: Session, project: ProjectRow) -> list[QualityRow]:
    """Oldest first."""
    return list(session.scalars(select(QualityRow).filter_by(project_id=project.id).order_by(QualityRow.id)))


def add(session: Session, project: ProjectRow, model: int | None, figures: dict[str, Any]) -> None:
    """The figures are of the project as it is now."""
    points = history(session, project)
    if points and (points[-1].model, points[-1].figures) == (model, figures):
        points[-1].version = project.version
        return
    session.add(QualityRow(project_id=project.id, version=project.version, model=model, figures=figures))
    if len(points) >= POINTS:
        # The one that was replaced soonest goes, so that an afternoon of labelling cannot push out a year.
        briefest, _ = min(pairwise(points[1:]), key=lambda pair: pair[1].measured_at - pair[0].measured_at)
        session.delete(briefest)


def current(session: Session) -> dict[str, dict[str, Any]]:
    """By project, the figures that were measured since its last change."""
    return dict(session.execute(select(ProjectRow.name, QualityRow.figures).where(_CURRENT)).all())


def unmeasured(session: Session) -> list[ProjectRow]:
    """The projects that have changed since they were last measured."""
    return list(session.scalars(select(ProjectRow).where(~exists().where(_CURRENT))))
