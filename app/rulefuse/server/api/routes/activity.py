"""A project's answers over time."""

from datetime import datetime
from itertools import groupby
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import ProjectName, moment
from rulefuse.server.api.service import Server
from rulefuse.server.store import activity

router = guarded("author", "review", PROJECT, light=True)


class Hour(BaseModel):
    start: datetime
    rule: int
    model: int
    fallback: int
    reasons: dict[str, int] = Field(description="The fallbacks, by reason.")


class Activity(BaseModel):
    hours: list[Hour] = Field(description="Oldest first. An hour without answers is left out.")
    intents: dict[str, int] = Field(description="The answers of those hours by intent, the commonest first.")
    since: datetime | None = Field(description="The first hour that has a count, whatever `hours` is.")


@router.get("/activity")
async def get_activity(
    project: ProjectName, service: Server, hours: Annotated[int, Query(ge=1, le=activity.KEPT_HOURS)] = 168
) -> Activity:
    """Answers by source and by intent, from all replicas. Requests with `explain` are not counted."""
    service.request_log.flush()
    await service.answer_counts.flush()
    rows, intents, first = await service.read(
        project,
        lambda s, row: (
            activity.recent(s, row, hours),
            activity.by_intent(s, row, hours),
            activity.first_hour(s, row),
        ),
    )
    found = []
    for hour, counts in groupby(rows, lambda row: row.hour):
        totals = {row.outcome: row.total for row in counts}
        rule, model = totals.pop("rule", 0), totals.pop("model", 0)
        start = moment(hour * activity.HOUR)
        found.append(Hour(start=start, rule=rule, model=model, fallback=sum(totals.values()), reasons=totals))
    return Activity(hours=found, intents=intents, since=moment(first * activity.HOUR) if first else None)
