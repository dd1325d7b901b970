"""Stores a trained model, and decides whether it goes live."""

from contextlib import suppress
from typing import Any

from sqlalchemy.orm import Session

from rulefuse.bot import Bot
from rulefuse.errors import BadBundle
from rulefuse.formats.contents import StoredModel
from rulefuse.quality.regression_check import objection
from rulefuse.server.store import files, models
from rulefuse.server.store.tables import JobRow, ProjectRow


def objection_to(new: Bot, live: Bot | None) -> str | None:
    with suppress(BadBundle):  # Any model is better than one that does not load.
        return objection(live.classifier, new.classifier, new.tests) if live else None
    return None


def publish(
    session: Session,
    job: JobRow,
    project: ProjectRow,
    trained: StoredModel,
    *,
    basis: ProjectRow,
    held_back: str | None,
    keep: int,
) -> dict[str, Any]:
    """Returns the job's result. `basis` is the project as the training read it."""
    live = models.live(session, project).get(trained.key)
    if live is not None and live.job_order > job.order:
        held_back = "A training that was started later is already live."
    model = models.add(
        session,
        project,
        trained.key,
        files.put(session, trained.files),
        job_order=job.order,
        revision=basis.revision,
        data_version=basis.data_version,
        size=sum(map(len, trained.files.values())),
        info=trained.info,
        held_back=held_back,
    )
    if held_back is None:
        models.activate(session, project, model)
    models.prune(session, project, trained.key, keep)
    return {"model": model.number, "activated": held_back is None, "reason": held_back, **model.info}
