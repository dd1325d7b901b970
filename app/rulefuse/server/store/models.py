"""Model versions: the intent model's and each sequence model's."""

import time
from typing import Any

import orjson
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.artifacts import INTENT_MODEL, ModelKey
from rulefuse.errors import BadBundle, InvalidInput, NotFound
from rulefuse.inference.model.bundle import MANIFEST
from rulefuse.server.store import files
from rulefuse.server.store.tables import JobRow, ModelRow, ProjectRow


def versions(session: Session, project: ProjectRow, key: ModelKey) -> list[ModelRow]:
    """Newest first."""
    query = (
        select(ModelRow).filter_by(project_id=project.id, **key._asdict()).order_by(ModelRow.number.desc())
    )
    return list(session.scalars(query))


def get(session: Session, project: ProjectRow, key: ModelKey, number: int) -> ModelRow:
    model = session.scalar(select(ModelRow).filter_by(project_id=project.id, **key._asdict(), number=number))
    if model is None:
        if key.kind == "sequence" and not versions(session, project, key):
            raise missing_sequence(key.name)
        raise NotFound(f"There is no model {number}. It may have been pruned.")
    return model


def live(session: Session, project: ProjectRow) -> dict[ModelKey, ModelRow]:
    query = select(ModelRow).filter_by(project_id=project.id, active=True).order_by(ModelRow.name)
    return {model.key: model for model in session.scalars(query)}


def check_room(session: Session, project: ProjectRow, key: ModelKey) -> None:
    if len((live(session, project).keys() | {key}) - {INTENT_MODEL}) > limits.SEQUENCE_MODELS:
        raise InvalidInput(f"A project may hold {limits.SEQUENCE_MODELS} sequence models. Delete one first.")


def add(
    session: Session, project: ProjectRow, key: ModelKey, digests: files.Digests, **columns: Any
) -> ModelRow:
    check_room(session, project, key)
    earlier = versions(session, project, key)
    model = ModelRow(
        project_id=project.id, **key._asdict(), number=earlier[0].number + 1 if earlier else 1, **columns
    )
    session.add(model)
    session.flush()
    files.link(session, model, digests)
    return model


def activate(session: Session, project: ProjectRow, model: ModelRow) -> None:
    for version in versions(session, project, model.key):
        version.active = version.id == model.id
    model.activated_at = time.time()
    model.held_back = None
    project.version += 1


def choose(session: Session, project: ProjectRow, model: ModelRow) -> None:
    """Activates a version for good: no job that was asked for before now will replace it."""
    activate(session, project, model)
    newest = session.scalar(select(func.max(JobRow.order)).filter_by(project_id=project.id))
    model.job_order = max(model.job_order, newest or 0)


def refile(session: Session, project: ProjectRow, model: ModelRow, digests: files.Digests) -> None:
    """The same version with other files. It gets a new id, since replicas cache models by id."""
    columns = {c.key: getattr(model, c.key) for c in ModelRow.__table__.columns if c.key != "id"}
    session.delete(model)
    session.flush()
    session.add(new := ModelRow(**columns))
    session.flush()
    files.link(session, new, digests)
    project.version += 1


def live_labels(session: Session, project: ProjectRow) -> list[str] | None:
    """The intents that the live model knows. None if there is no model, or it is corrupt."""
    model = live(session, project).get(INTENT_MODEL)
    if model is None:
        return None
    try:
        manifest = orjson.loads(files.read(session, files.listing(session, model)[MANIFEST]))
    except BadBundle:
        return None
    return [*manifest["labels"], *manifest.get("added_labels", ())]


def prune(session: Session, project: ProjectRow, key: ModelKey, keep: int) -> None:
    """Spares the newest `keep`, the live one, the one that was live before it, and the version below it."""
    all_versions = versions(session, project, key)
    served = sorted((m for m in all_versions if m.activated_at), key=lambda m: m.activated_at or 0.0)
    below = [m for m in all_versions if served and m.number < served[-1].number]
    spared = [*all_versions[:keep], *served[-2:], *below[:1]]
    for model in all_versions:
        if model not in spared and not model.active:
            session.delete(model)


def remove(session: Session, project: ProjectRow, key: ModelKey) -> None:
    for model in versions(session, project, key):
        session.delete(model)
    project.version += 1


def missing_sequence(name: str) -> NotFound:
    return NotFound(f"The project has no sequence model {name!r}. Train one first.")


def staleness(project: ProjectRow, model: ModelRow) -> list[str]:
    """What has changed since the model's training began."""
    changed = {
        "rules": model.revision != project.revision,
        "examples": model.data_version != project.data_version,
    }
    return [part for part, differs in changed.items() if differs]
