"""How many answers of each kind a project gave, by the hour. No message text is kept here."""

import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import AnswerCountRow, ProjectRow

HOUR = 3600
KEPT_HOURS = 90 * 24
# An answer with an intent is counted twice: by its source, and under this prefix and its intent.
INTENT = "intent:"

_BY_INTENT = AnswerCountRow.outcome.startswith(INTENT)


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
    return list(session.scalars(query.where(AnswerCountRow.hour > this_hour() - hours, ~_BY_INTENT)))


def by_intent(session: Session, project: ProjectRow, hours: int) -> dict[str, int]:
    """The commonest first."""
    total = func.sum(AnswerCountRow.total)
    query = (
        select(AnswerCountRow.outcome, total)
        .where(AnswerCountRow.project_id == project.id, AnswerCountRow.hour > this_hour() - hours, _BY_INTENT)
        .group_by(AnswerCountRow.outcome)
        .order_by(total.desc(), AnswerCountRow.outcome)
    )
    return {outcome.removeprefix(INTENT): int(n) for outcome, n in session.execute(query)}


def first_hour(session: Session, project: ProjectRow) -> int | None:
    return session.scalar(select(func.min(AnswerCountRow.hour)).filter_by(project_id=project.id))


def rename_intents(session: Session, project: ProjectRow, names: Mapping[str, str]) -> None:
    outcomes = {INTENT + old: INTENT + new for old, new in names.items()}
    old = delete(AnswerCountRow).filter_by(project_id=project.id).where(AnswerCountRow.outcome.in_(outcomes))
    moved: Counter[tuple[int, str]] = Counter()
    columns = AnswerCountRow.hour, AnswerCountRow.outcome, AnswerCountRow.total
    for hour, outcome, total in session.execute(old.returning(*columns)):
        moved[hour, outcomes[outcome]] += total
    if moved:
        add(session, project, moved)


def expire(session: Session, project: ProjectRow) -> None:
    old = AnswerCountRow.hour <= this_hour() - KEPT_HOURS
    session.execute(delete(AnswerCountRow).filter_by(project_id=project.id).where(old))
