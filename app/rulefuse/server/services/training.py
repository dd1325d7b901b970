"""Which trainings are still wanted, and whether a trained model goes live."""

from contextlib import suppress
from typing import Any

import orjson
from sqlalchemy.orm import Session

from rulefuse.bot import Bot
from rulefuse.data.artifacts import INTENT_MODEL, ModelKey
from rulefuse.data.training import TrainOrder
from rulefuse.errors import BadBundle
from rulefuse.formats.contents import StoredModel
from rulefuse.quality.regression_check import objection
from rulefuse.server.services.intents import with_later_renames
from rulefuse.server.store import files, jobs, models
from rulefuse.server.store.tables import JobRow, ModelRow, ProjectRow


def objection_to(new: Bot, live: Bot | None) -> str | None:
    with suppress(BadBundle):  # Any model is better than one that does not load.
        return objection(live.classifier, new.classifier, new.examples) if live else None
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
    if _superseded(job, live):
        held_back = "Another model was put live after this training was started."
    bundle = with_later_renames(session, job, basis, trained.files)
    model = models.add(
        session,
        project,
        trained.key,
        files.put(session, bundle),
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


def equal_training(session: Session, project: ProjectRow, request: TrainOrder) -> JobRow | None:
    """An unfinished job that will give the same model, and has the same chance to put it live."""
    live = models.live(session, project).get(INTENT_MODEL)
    for job in jobs.unfinished(session, project):
        reads_the_same = job.status == "queued" or job.created_at > project.edited_at
        if job.kind != "train" or not reads_the_same or _superseded(job, live):
            continue
        if TrainOrder.model_validate_json(jobs.request(session, job)) == request:
            return job
    return None


def delete_sequence_model(session: Session, project: ProjectRow, name: str) -> None:
    """Its trainings are cancelled, or they would bring it back."""
    key = ModelKey("sequence", name)
    trainings = [
        job
        for job in jobs.unfinished(session, project)
        if job.kind == "sequence" and orjson.loads(jobs.request(session, job))["name"] == name
    ]
    if not trainings and not models.versions(session, project, key):
        raise models.missing_sequence(name)
    for job in trainings:
        jobs.cancel(session, job)
    models.remove(session, project, key)


def _superseded(job: JobRow, live: ModelRow | None) -> bool:
    return live is not None and live.job_order >= job.order
