"""What takes a pass over a project's examples, and so is kept until they change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import projects
from rulefuse.server.store.examples import unannotated
from rulefuse.server.store.tables import ExampleRow, ProjectRow
from rulefuse.training.data.held_out import words_of

T = TypeVar("T")


@dataclass(frozen=True)
class MarkedEntity:
    name: str
    marks: int
    roles: list[str]


def annotated_entities(session: Session, project: ProjectRow) -> list[MarkedEntity]:
    """The commonest first."""

    def find() -> list[MarkedEntity]:
        query = select(ExampleRow.entities).filter_by(project_id=project.id)
        roles: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for annotations in session.scalars(query.where(ExampleRow.entities.is_not(None))):
            for annotation in annotations or ():
                roles[annotation["name"]][annotation.get("role")] += 1
        found = [MarkedEntity(name, seen.total(), sorted(filter(None, seen))) for name, seen in roles.items()]
        return sorted(found, key=lambda entity: -entity.marks)

    return _kept(project, "entities", find)


def held_out(session: Session, project: ProjectRow, rows: Iterable[ExampleRow]) -> set[int]:
    """The ids of those that are no tests, and are still not trained on, since a test has the same words."""
    language = projects.settings_of(project).language
    query = select(ExampleRow.text).filter_by(project_id=project.id, test=True)
    tests = _kept(project, language, lambda: {hash(words_of(t, language)) for t in session.scalars(query)})
    return {row.id for row in rows if tests and not row.test and hash(words_of(row.text, language)) in tests}


def unlearnt(session: Session, project: ProjectRow, snapshot: Snapshot) -> int:
    live, fault = snapshot.classifier.model, snapshot.faults.get(INTENT_MODEL)
    if live is None or (projects.settings_of(project).instant_learning and not fault):
        return 0
    return _kept(project, f"unlearnt {project.version}", lambda: live.unlearnt(unannotated(session, project)))


def _kept(project: ProjectRow, name: str, find: Callable[[], T]) -> T:
    shelf = _shelf(project.id, project.data_version, project.edited_at)
    if name not in shelf:
        shelf[name] = find()
    found: T = shelf[name]
    return found


@lru_cache(maxsize=4)
def _shelf(project_id: int, data_version: int, edited_at: float) -> dict[str, Any]:
    """By the time too: a database that came back older gives its versions out again."""
    return {}
