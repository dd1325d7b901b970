"""One project as a replica serves it: an immutable snapshot, replaced whole when the project changes."""

from collections.abc import MutableMapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL, Files, ModelKey, ModelKind
from rulefuse.errors import BadBundle
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.sequences.model import SequenceModel
from rulefuse.server.logs import log
from rulefuse.server.store import examples, files, models, projects, responses, revisions
from rulefuse.server.store.catalogue import State
from rulefuse.server.store.tables import ModelRow, ProjectRow

_NOT_REFITTED = "The model could not take in the latest examples, and answers without them. See the log."


@dataclass(frozen=True)
class Loaded:
    number: int
    model: IntentModel | SequenceModel


@dataclass(frozen=True)
class Snapshot:
    """`faults` says, by model, why a live version could not be loaded or refitted.

    `nbytes` leaves out the word table, which every model from one encoder shares.
    """

    id: int
    name: str
    state: State
    examples_state: tuple[int, float]
    compiled: revisions.LoadedRevision
    models: dict[ModelKey, Loaded]
    faults: dict[ModelKey, str]
    classifier: Classifier
    nbytes: int
    lexicon: Lexicon | None


# By id and time of making: a database that came back older gives its ids out again.
ModelCache = MutableMapping[tuple[int, float], Loaded]


def open_bundle(kind: ModelKind, bundle: Files, runtime: Runtime) -> IntentModel | SequenceModel:
    return (IntentModel if kind == "intent" else SequenceModel).load(bundle, runtime)


def load_model(session: Session, row: ModelRow, runtime: Runtime, cache: ModelCache) -> Loaded:
    if (loaded := cache.get((row.id, row.created_at))) is None:
        loaded = cache[row.id, row.created_at] = Loaded(
            row.number, open_bundle(row.kind, files.read_all(session, row), runtime)
        )
    return loaded


def load_snapshot(
    session: Session, project: ProjectRow, previous: Snapshot | None, runtime: Runtime, cache: ModelCache
) -> Snapshot:
    """Reuses what has not changed since `previous`.

    Where a model does not load or refit, the one before serves on.
    """
    if previous and previous.id != project.id:
        previous = None
    compiled = revisions.load(session, project, previous.compiled if previous else None)
    examples_state = project.data_version, project.edited_at
    same_examples = previous is not None and previous.examples_state == examples_state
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
    if model and settings.instant_learning:
        # The last refit's model has the embeddings of all but the newest labels.
        last = previous.classifier if previous and previous.models.get(INTENT_MODEL) is intents else None
        model = last.model if last and last.model else model
        failed = previous is not None and INTENT_MODEL in previous.faults
        if failed or not (same_examples and last and last.settings.instant_learning):
            labelled = examples.unannotated(session, project)
            try:
                model = model.refitted(labelled)
            except Exception:
                faults.setdefault(INTENT_MODEL, _NOT_REFITTED)
                log.exception("model not refitted", project=project.name)
    rules = compiled.rules
    texts = responses.everything(session, project)
    return Snapshot(
        project.id,
        project.name,
        State(project.id, project.version, project.stamp),
        examples_state,
        compiled,
        loaded,
        faults,
        Classifier(
            rules, model, taught, settings, compiled.number, intents.number if intents else None, texts
        ),
        rules.nbytes
        + sum(map(len, texts.values()))
        + sum(w.nbytes for w in rules.lists.values())
        + sum((model if model and m is intents else m.model).nbytes for m in loaded.values()),
        model.lexicon if model else None,
    )
