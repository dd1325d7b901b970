"""Labelled examples. A project holds each pair of text and intent once."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.example import Example, Mark, distinct
from rulefuse.errors import Conflict, InvalidInput, NotFound
from rulefuse.server.store import projects
from rulefuse.server.store.tables import ExampleRow, ProjectRow

_FEW = 500


def fingerprint(*parts: str | None) -> str:
    """Stands for the text in unique indexes, which PostgreSQL limits to about 2,700 bytes a row."""
    return blake2b(orjson.dumps(parts), digest_size=16).hexdigest()


def add(session: Session, project: ProjectRow, examples: Iterable[Example], exact: bool = False) -> int:
    """Returns how many were new. A repeat adds to the stored example; with `exact`, it replaces it."""
    wanted = {fingerprint(example.text, example.intent): example for example in distinct(examples)}
    query = select(ExampleRow.digest, ExampleRow.id, ExampleRow.test, ExampleRow.entities).filter_by(
        project_id=project.id
    )
    stored = session.execute(
        query.where(ExampleRow.digest.in_(wanted)) if len(wanted) <= _FEW else query
    ).all()
    changes = []
    for digest, row_id, test, marks in stored:
        if repeat := wanted.pop(digest, None):
            held = _example(repeat.text, repeat.intent, test, marks)
            if (new := repeat if exact else held.updated(repeat)) != held:
                changes.append({"id": row_id, "test": new.test, "entities": _marks(new)})
    if wanted and (total := count(session, project) + len(wanted)) > limits.EXAMPLES:
        raise InvalidInput(f"That would make {total:,} examples; a project may hold {limits.EXAMPLES:,}.")
    rows = [
        {
            "project_id": project.id,
            "digest": digest,
            "text": e.text,
            "intent": e.intent,
            "test": e.test,
            "entities": _marks(e),
        }
        for digest, e in wanted.items()
    ]
    if rows:
        session.connection().execute(insert(ExampleRow), rows)
    if changes:
        session.execute(update(ExampleRow), changes)
    if rows or changes:
        _changed(project)
    return len(rows)


def outside(session: Session, project: ProjectRow, examples: Iterable[Example]) -> list[int]:
    """The ids of the stored examples that are not among these."""
    kept = {fingerprint(example.text, example.intent) for example in examples}
    stored = session.execute(select(ExampleRow.id, ExampleRow.digest).filter_by(project_id=project.id))
    return [row_id for row_id, digest in stored if digest not in kept]


def get(session: Session, project: ProjectRow, example_id: int) -> ExampleRow:
    row = session.scalar(select(ExampleRow).filter_by(project_id=project.id, id=example_id))
    if row is None:
        raise NotFound(f"The project has no example {example_id}.")
    return row


def replace(session: Session, project: ProjectRow, row: ExampleRow, example: Example) -> None:
    digest = fingerprint(example.text, example.intent)
    twin = session.scalar(select(ExampleRow.id).filter_by(project_id=project.id, digest=digest))
    if twin not in (None, row.id):
        raise Conflict(f"Example {twin} already has this text and intent.")
    row.digest, row.text, row.intent, row.test = digest, example.text, example.intent, example.test
    row.entities = _marks(example)
    _changed(project)


def remove(session: Session, project: ProjectRow, ids: list[int]) -> None:
    if ids:
        statement = delete(ExampleRow).filter_by(project_id=project.id, id=bindparam("doomed"))
        session.connection().execute(statement, [{"doomed": row_id} for row_id in ids])
        _changed(project)


def ids_of(session: Session, project: ProjectRow, intent: str) -> list[int]:
    return list(session.scalars(select(ExampleRow.id).filter_by(project_id=project.id, intent=intent)))


def everything(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> list[Example]:
    query = select(ExampleRow.text, ExampleRow.intent, ExampleRow.test, ExampleRow.entities).filter_by(
        project_id=project.id
    )
    return [_example(*row) for row in session.execute(query.where(*conditions).order_by(ExampleRow.id))]


def tests(session: Session, project: ProjectRow) -> list[Example]:
    return everything(session, project, ExampleRow.test.is_(True))


def page(
    session: Session, project: ProjectRow, conditions: list[ColumnElement[bool]], limit: int, offset: int
) -> list[ExampleRow]:
    query = select(ExampleRow).filter_by(project_id=project.id).where(*conditions).order_by(ExampleRow.id)
    return list(session.scalars(query.limit(limit).offset(offset)))


def matching(
    intent: str | None, out_of_scope: bool, test: bool | None, search: str | None
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if intent is not None or out_of_scope:
        conditions.append(ExampleRow.intent == intent)
    if test is not None:
        conditions.append(ExampleRow.test == test)
    if search:
        conditions.append(ExampleRow.text.icontains(search, autoescape=True))
    return conditions


def count(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> int:
    return session.scalar(select(func.count()).where(ExampleRow.project_id == project.id, *conditions)) or 0


def counts_by_intent(session: Session, project: ProjectRow) -> dict[str, int]:
    query = (
        select(ExampleRow.intent, func.count()).filter_by(project_id=project.id).group_by(ExampleRow.intent)
    )
    return {intent: total for intent, total in session.execute(query) if intent is not None}


def taught(session: Session, project: ProjectRow) -> frozenset[str]:
    return frozenset(counts_by_intent(session, project))


def conflicts(session: Session, project: ProjectRow, texts: Iterable[str]) -> dict[str, list[str | None]]:
    """Those of the texts that stand under more than one intent."""
    wanted = set(texts)
    intents = defaultdict(list)
    for example in everything(
        session, project, *([ExampleRow.text.in_(wanted)] if len(wanted) <= _FEW else [])
    ):
        intents[example.text].append(example.intent)
    return {text: names for text, names in intents.items() if len(names) > 1 and text in wanted}


def plain(row: ExampleRow) -> Example:
    return _example(row.text, row.intent, row.test, row.entities)


def _example(text: str, intent: str | None, test: bool, marks: list[dict[str, Any]] | None) -> Example:
    return Example(text, intent, test, tuple(Mark(**mark) for mark in marks or ()))


def _marks(example: Example) -> list[dict[str, Any]] | None:
    return [mark.to_json() for mark in example.entities] or None


def _changed(project: ProjectRow) -> None:
    project.data_version += 1
    projects.mark_edited(project)
