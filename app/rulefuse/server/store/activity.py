"""How many answers of each kind a project gave, by the hour. No message text is kept here."""

import time
from collections.abc import Mapping

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import AnswerCountRow, ProjectRow

HOUR = 3600
KEPT_HOURS = 90 * 24


def this_hour() -> int:
    return int(time.time() // HOUR)


def add(session: Session, project: ProjectRow, totals: Mapping[tuple[int, str], int]) -> None:
    """`totals` is by hour and outcome. They are written in order, so that two replicas cannot deadlock."""
    statement = upsert(session, AnswerCountRow)
    session.execute(
        statement.on_conflict_do_update(
            index_elements=["project_id", "hour", "outcome"],
            set_={"total": AnswerCountRow.total + statement.excluded.total},
        ),
        [
            {"project_id": project.id, "hour": hour, "outcome": outcome, "total": total}
            for (hour, outcome), total in sorted(totals.items())
        ],
    )


def recent(session: Session, project: ProjectRow, hours: int) -> list[AnswerCountRow]:
    """Of this hour and those before it, oldest first."""
    query = select(AnswerCountRow).filter_by(project_id=project.id).order_by(AnswerCountRow.hour)
    return list(session.scalars(query.where(AnswerCountRow.hour > this_hour() - hours)))


def expire(session: Session, project: ProjectRow) -> None:
    old = AnswerCountRow.hour <= this_hour() - KEPT_HOURS
    session.execute(delete(AnswerCountRow).filter_by(project_id=project.id).where(old))
