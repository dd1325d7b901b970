"""Renames an intent in the examples, in every stored model, and in those that are still being trained."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import orjson
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL, Files
from rulefuse.data.responses import renamed
from rulefuse.errors import BadBundle
from rulefuse.inference.model.bundle import MANIFEST
from rulefuse.inference.model.labels import relabelled, relabelled_bundle
from rulefuse.server.services.examples import change
from rulefuse.server.store import activity, conversations, examples, files, jobs, messages, models, responses
from rulefuse.server.store.tables import ExampleRow, JobRow, ProjectRow

_RENAMED = "renamed/"


def current_versions(session: Session, project: ProjectRow) -> list[int]:
    return [
        m.number for m in models.versions(session, project, INTENT_MODEL) if not models.staleness(project, m)
    ]


def rename(session: Session, project: ProjectRow, old: str, new: str, current: Iterable[int]) -> int:
    """Returns how many examples moved. The `current` model versions stay up to date."""
    moved, _ = change(
        session, project, examples.by_id(session, project, ExampleRow.intent == old), {"intent": new}
    )
    rename_in_models(session, project, {old: new})
    responses.store(session, project, renamed(responses.everything(session, project), {old: new}))
    conversations.rename(session, project, {old: new})
    for number in current:
        model = models.get(session, project, INTENT_MODEL, number)
        model.revision, model.data_version = project.revision, project.data_version
    return moved


def rename_in_models(session: Session, project: ProjectRow, names: Mapping[str, str]) -> None:
    """In older versions too, so that a rollback does not take the intent offline, and in past answers."""
    for model in models.versions(session, project, INTENT_MODEL):
        digests = files.listing(session, model)
        with suppress(BadBundle):  # A corrupt version answers nothing under any name.
            manifest = files.read(session, digests[MANIFEST])
            if (new := relabelled(manifest, names)) != manifest:
                models.refile(session, project, model, digests | files.put(session, {MANIFEST: new}))
    messages.rename_intents(session, project, names)
    activity.rename_intents(session, project, names)
    # A training that is under way may have read the old name. `project.version` tells whether it has.
    project.version += 1
    for job in jobs.unfinished(session, project):
        if job.kind == "train":
            files.link(
                session, job, files.put(session, {f"{_RENAMED}{project.version}": orjson.dumps(names)})
            )


def with_later_renames(session: Session, job: JobRow, basis: ProjectRow, bundle: Files) -> Files:
    """The trained model, with the renames made since its job read the project as `basis`."""
    for name, digest in files.listing(session, job).items():
        if name.startswith(_RENAMED) and int(name.removeprefix(_RENAMED)) > basis.version:
            bundle = relabelled_bundle(bundle, orjson.loads(files.read(session, digest)))
    return bundle
