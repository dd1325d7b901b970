"""One project as a replica serves it: an immutable snapshot, replaced whole when the project changes."""

from collections.abc import MutableMapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL, Files, ModelKey, ModelKind
from rulefuse.errors import BadBundle
from rulefuse.inference.decision import Classifier
from rulefuse.inference.model import IntentModel
from rulefuse.inference.runtime import Runtime
from rulefuse.sequences.model import SequenceModel
from rulefuse.server.logs import log
from rulefuse.server.store import examples, files, models, projects, revisions
from rulefuse.server.store.tables import ModelRow, ProjectRow


@dataclass(frozen=True)
class Loaded:
    number: int
    model: IntentModel | SequenceModel


@dataclass(frozen=True)
class Snapshot:
    """`faults` says, by model, why a live version could not be loaded."""

    id: int
    name: str
    version: int
    data_version: int
    compiled: revisions.LoadedRevision
    models: dict[ModelKey, Loaded]
    faults: dict[ModelKey, str]
    classifier: Classifier
    nbytes: int


ModelCache = MutableMapping[int, Loaded]


def open_bundle(kind: ModelKind, bundle: Files, runtime: Runtime) -> IntentModel | SequenceModel:
    return (IntentModel if kind == "intent" else SequenceModel).load(bundle, runtime)


def load_model(session: Session, row: ModelRow, runtime: Runtime, cache: ModelCache) -> Loaded:
    if (loaded := cache.get(row.id)) is None:
        loaded = cache[row.id] = Loaded(
            row.number, open_bundle(row.kind, files.read_all(session, row), runtime)
        )
    return loaded


def load_snapshot(
    session: Session, project: ProjectRow, previous: Snapshot | None, runtime: Runtime, cache: ModelCache
) -> Snapshot:
    """Reuses what has not changed since `previous`. Where a model does not load, the one before serves on."""
    if previous and previous.id != project.id:
        previous = None
    compiled = revisions.load(session, project, previous.compiled if previous else None)
    same_examples = previous is not None and previous.data_version == project.data_version
    taught = previous.classifier.taught if previous and same_examples else examples.taught(session, project)
    loaded, faults = {}, {}
    for key, row in models.live(session, project).items():
        try:
            loaded[key] = load_model(session, row, runtime, cache)
        except BadBundle as error:
            faults[key] = f"Model {row.number} cannot be loaded. {error.message}"
            log.error(
                "model not loaded",
                project=project.name,
                model=row.number,
                name=key.name,
                reason=error.message,
            )
            if previous and key in previous.models:
                loaded[key] = previous.models[key]
    settings = projects.settings_of(project)
    intents = loaded.get(INTENT_MODEL)
    model = intents.model if intents and isinstance(intents.model, IntentModel) else None
    rules = compiled.rules
    return Snapshot(
        project.id,
        project.name,
        project.version,
        project.data_version,
        compiled,
        loaded,
        faults,
        Classifier(rules, model, taught, settings, compiled.number, intents.number if intents else None),
        rules.nbytes
        + sum(w.nbytes for w in rules.lists.values())
        + sum(m.model.nbytes for m in loaded.values()),
    )
