"""Labelled examples. A project holds each pair of text and intent once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

import orjson
from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.example import Example, ExampleOrigin, Mark, distinct
from rulefuse.errors import Conflict, InvalidInput, NotFound
from rulefuse.server.store import projects, quotes
from rulefuse.server.store.tables import ExampleRow, ProjectRow, UtteranceRow

_FEW = 500
_DETAILS = ExampleRow.test, ExampleRow.entities, ExampleRow.origin
_IN_ORDER = select(ExampleRow.id, ExampleRow.text, ExampleRow.intent, *_DETAILS).order_by(ExampleRow.id)


def fingerprint(*parts: str | None) -> str:
    """Stands for the text in unique indexes, which PostgreSQL limits to about 2,700 bytes a row."""
    return blake2b(orjson.dumps(parts), digest_size=16).hexdigest()


def add(session: Session, project: ProjectRow, examples: Iterable[Example], exact: bool = False) -> int:
    """Returns how many were new. A repeat adds to the stored example; with `exact`, it replaces it."""
    wanted = {fingerprint(example.text, example.intent): example for example in distinct(examples)}
    query = select(ExampleRow.digest, ExampleRow.id, *_DETAILS).filter_by(project_id=project.id)
    stored = session.execute(
        query.where(ExampleRow.digest.in_(wanted)) if len(wanted) <= _FEW else query
    ).all()
    changes = []
    for digest, row_id, test, annotations, origin in stored:
        if repeat := wanted.pop(digest, None):
            held = _example(repeat.text, repeat.intent, test, annotations, origin)
            if (new := repeat if exact else held.updated(repeat)) != held:
                changes.append({"id": row_id, **_columns(new)})
    if wanted and (total := count(session, project) + len(wanted)) > limits.EXAMPLES:
        raise InvalidInput(f"That would make {total:,} examples; a project may hold {limits.EXAMPLES:,}.")
    rows = [{"project_id": project.id, "message": _message(e), **_columns(e)} for e in wanted.values()]
    if rows:
        session.connection().execute(insert(ExampleRow), rows)
    if changes:
        session.execute(update(ExampleRow), changes)
    if rows or changes:
        _changed(project)
    return len(rows)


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
    if example.text != row.text and len(with_texts(session, project, [row.text])) == 1:
        turns = update(UtteranceRow).filter_by(project_id=project.id, digest=fingerprint(row.text))
        session.execute(turns.values(digest=fingerprint(example.text)))
    for column, value in _columns(example).items():
        setattr(row, column, value)
    _changed(project)


def remove(session: Session, project: ProjectRow, ids: list[int]) -> None:
    if ids:
        doomed = (
            delete(ExampleRow).filter_by(project_id=project.id).returning(ExampleRow.text, ExampleRow.message)
        )
        real = [
            text
            for start in range(0, len(ids), _FEW)
            for text, message in session.execute(doomed.where(ExampleRow.id.in_(ids[start : start + _FEW])))
            if message
        ]
        quotes.forget(session, project, real)
        _changed(project)


def rewrite(session: Session, project: ProjectRow, changes: Mapping[int, Example]) -> int:
    """By id. One that comes to repeat another example is added to that one. Returns how many were."""
    held = with_texts(session, project, {example.text for example in changes.values()})
    homes = {(e.text, e.intent): row_id for row_id, e in held.items() if row_id not in changes}
    final: dict[int, Example] = {}
    for row_id, example in changes.items():
        home = homes.setdefault((example.text, example.intent), row_id)
        final[home] = example if home == row_id else (final.get(home) or held[home]).updated(example)
    repeats = [row_id for row_id in changes if row_id not in final]
    remove(session, project, repeats)
    if final:
        # One may take the text and intent that another is only about to give up.
        holders = {(e.text, e.intent): row_id for row_id, e in held.items()}
        if any(holders.get((e.text, e.intent), row_id) != row_id for row_id, e in final.items()):
            session.execute(update(ExampleRow), [{"id": row_id, "digest": str(row_id)} for row_id in final])
        session.execute(update(ExampleRow), [{"id": row_id, **_columns(e)} for row_id, e in final.items()])
        _changed(project)
    return len(repeats)


def by_id(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> dict[int, Example]:
    query = _IN_ORDER.filter_by(project_id=project.id).where(*conditions)
    return {row[0]: _example(*row[1:]) for row in session.execute(query)}


def in_batches(session: Session, project: ProjectRow) -> Iterator[list[Example]]:
    query = _IN_ORDER.filter_by(project_id=project.id).execution_options(yield_per=2_000)
    for rows in session.execute(query).partitions():
        yield [_example(*row[1:]) for row in rows]


def with_texts(session: Session, project: ProjectRow, texts: Collection[str]) -> dict[int, Example]:
    found = by_id(session, project, *([ExampleRow.text.in_(list(texts))] if len(texts) <= _FEW else []))
    return {row_id: example for row_id, example in found.items() if example.text in texts}


def ids_of(session: Session, project: ProjectRow, intent: str) -> list[int]:
    return list(session.scalars(select(ExampleRow.id).filter_by(project_id=project.id, intent=intent)))


def everything(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> list[Example]:
    return list(by_id(session, project, *conditions).values())


def unannotated(session: Session, project: ProjectRow) -> list[Example]:
    """Without their entities, which take most of the time to read."""
    columns = select(ExampleRow.text, ExampleRow.intent, ExampleRow.test, ExampleRow.origin)
    rows = session.connection().execute(columns.filter_by(project_id=project.id).order_by(ExampleRow.id))
    return [Example(text, intent, test, (), origin) for text, intent, test, origin in rows]


def texts(session: Session, project: ProjectRow) -> Iterable[str]:
    return session.connection().scalars(select(ExampleRow.text).filter_by(project_id=project.id)).all()


def page(
    session: Session, project: ProjectRow, conditions: list[ColumnElement[bool]], limit: int, offset: int
) -> list[ExampleRow]:
    # Sorting ids alone makes a far page three times quicker.
    ids = select(ExampleRow.id).filter_by(project_id=project.id).where(*conditions).order_by(ExampleRow.id)
    query = select(ExampleRow).where(ExampleRow.id.in_(ids.limit(limit).offset(offset).correlate(None)))
    return list(session.scalars(query.order_by(ExampleRow.id)))


def matching(
    intent: str | None,
    out_of_scope: bool,
    test: bool | None,
    search: str | None,
    origin: ExampleOrigin | None,
    text: str | None = None,
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if intent is not None or out_of_scope:
        conditions.append(ExampleRow.intent == intent)
    if test is not None:
        conditions.append(ExampleRow.test == test)
    if origin:
        conditions.append(ExampleRow.origin == origin)
    if search:
        conditions.append(ExampleRow.text.icontains(search, autoescape=True))
    if text:
        conditions.append(func.lower(ExampleRow.text) == func.lower(text.strip()))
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
    intents = defaultdict(list)
    for example in with_texts(session, project, set(texts)).values():
        intents[example.text].append(example.intent)
    return {text: names for text, names in intents.items() if len(names) > 1}


def plain(row: ExampleRow) -> Example:
    return _example(row.text, row.intent, row.test, row.entities, row.origin)


def _example(
    text: str, intent: str | None, test: bool, annotations: list[dict[str, Any]] | None, origin: ExampleOrigin
) -> Example:
    return Example(text, intent, test, tuple(Mark(**annotation) for annotation in annotations or ()), origin)


def _columns(example: Example) -> dict[str, Any]:
    digest = fingerprint(example.text, example.intent)
    plain = {"text": example.text, "intent": example.intent, "test": example.test, "origin": example.origin}
    return {"digest": digest, **plain, "entities": _annotations(example)}


def _message(example: Example) -> str | None:
    return None if example.origin == "written" else fingerprint(example.text)


def _annotations(example: Example) -> list[dict[str, Any]] | None:
    return [annotation.to_json() for annotation in example.entities] or None


def _changed(project: ProjectRow) -> None:
    project.data_version += 1
    projects.mark_edited(project)
