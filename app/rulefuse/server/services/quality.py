"""Measures a project on its labelled random samples, and keeps the figures."""

from dataclasses import asdict

from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.example import Example
from rulefuse.quality.traffic import Quality
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import examples, quality
from rulefuse.server.store.tables import ExampleRow, ProjectRow

IS_SAMPLE = ExampleRow.origin == "sample"


def samples(session: Session, project: ProjectRow) -> list[Example]:
    return examples.everything(session, project, IS_SAMPLE)


def model_of(snapshot: Snapshot) -> int | None:
    return snapshot.models[INTENT_MODEL].number if INTENT_MODEL in snapshot.models else None


def keep(session: Session, project: ProjectRow, snapshot: Snapshot, found: Quality) -> None:
    """Unless there were too few samples, or the project changed while it was measured."""
    if found.out_of_scope and (project.id, project.version) == (snapshot.id, snapshot.state.version):
        figures = asdict(found)
        del figures["intents"]
        quality.add(session, project, model_of(snapshot), figures)
