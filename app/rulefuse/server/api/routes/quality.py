"""How good the live bot is on real messages."""

from datetime import datetime
from weakref import WeakKeyDictionary

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.inference.pipeline import Classifier
from rulefuse.quality import traffic
from rulefuse.quality.traffic import LEAST_SAMPLES, UNMEASURED, IntentQuality, Interval, quality_of
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import ProjectName, moment
from rulefuse.server.api.service import Server
from rulefuse.server.services.quality import IS_SAMPLE, keep, model_of, samples
from rulefuse.server.store import examples, models, quality
from rulefuse.server.store.tables import ProjectRow, QualityRow

router = guarded("author", "review", PROJECT)

# Each change to a project gives it a new classifier.
_measured: WeakKeyDictionary[Classifier, traffic.Quality] = WeakKeyDictionary()


class Figures(BaseModel):
    """Each share has its 95% interval, and is null while there are too few samples."""

    model: int | None
    labelled: int = Field(description="The labelled random samples that the figures come from.")
    answers_right: Interval | None = Field(description="Of the answers given, those that are right.")
    requests_answered: Interval | None = Field(
        description="Of the messages in scope, those answered rightly."
    )
    out_of_scope: Interval | None = Field(description="Of all messages, those that have no intent.")


class Point(Figures):
    at: datetime


class Quality(Figures):
    needed: int = Field(description="How many more samples must be labelled before there are figures.")
    intents: list[IntentQuality]
    history: list[Point] = Field(description=f"Oldest first, and at most {quality.POINTS}.")


@router.get("/quality")
async def get_quality(project: ProjectName, service: Server) -> Quality:
    """Measures the live rules and model. Each sample is scored by a head that has not seen it."""
    if not await service.read(project, lambda session, row: examples.count(session, row, IS_SAMPLE)):
        live = (await service.read(project, models.live)).get(INTENT_MODEL)
        return _reply(UNMEASURED, live.number if live else None, await service.read(project, quality.history))
    snapshot = await service.replica.current(project)
    if (found := _measured.get(snapshot.classifier)) is None:
        found = quality_of(snapshot.classifier, await service.read(project, samples))
        _measured[snapshot.classifier] = found

    def store(session: Session, row: ProjectRow) -> list[QualityRow]:
        keep(session, row, snapshot, found)
        return quality.history(session, row)

    points = (
        await service.write(project, store)
        if found.out_of_scope
        else await service.read(project, quality.history)
    )
    return _reply(found, model_of(snapshot), points)


def _reply(found: traffic.Quality, model: int | None, points: list[QualityRow]) -> Quality:
    return Quality(
        **vars(found),
        model=model,
        needed=max(LEAST_SAMPLES - found.labelled, 0),
        history=[Point(**point.figures, model=point.model, at=moment(point.measured_at)) for point in points],
    )
