"""Unlabelled messages: uploaded, or kept from traffic. A text is stored once, with how often it came."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, case, delete, func, insert, or_, select, update
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.traffic import Served
from rulefuse.errors import InvalidInput, NotFound
from rulefuse.server.store import examples, projects, quotes
from rulefuse.server.store.database import upsert
from rulefuse.server.store.examples import fingerprint
from rulefuse.server.store.tables import ExampleRow, MessageRow, ProjectRow, TurnRow
from rulefuse.text.masking import mask

REVIEWED = 5_000
# A chatbot that reports on every answer must leave room for the other messages.
REVIEWED_FEEDBACK = 1_000

Waiting = Row[*tuple[Any, ...]]
"""The columns of a `MessageRow`, which are several times quicker to read than its object."""

_RIGHT = MessageRow.feedback["right"].as_boolean()
_DISPUTED = MessageRow.feedback.is_not(None), ~_RIGHT


def upload(session: Session, project: ProjectRow, texts: Iterable[str]) -> int:
    """Returns how many were new. Safe to repeat."""
    before = count(session, project)
    statement = upsert(session, MessageRow)
    if rows := _rows(project, texts, uploaded=True):
        session.execute(
            statement.on_conflict_do_update(index_elements=["project_id", "digest"], set_={"uploaded": True}),
            rows,
        )
    _check_room(session, project)
    return count(session, project) - before


def as_kept(project: ProjectRow, text: str) -> str:
    """The text under which a real message is stored."""
    return _kept(text, projects.settings_of(project).mask)


def _kept(text: str, masking: bool) -> str:
    return mask(text.strip()) if masking else text.strip()


def record(session: Session, project: ProjectRow, traffic: Iterable[Served]) -> None:
    """Keeps real messages, masked, each with its latest answer and a turn for its user or conversation."""
    masking = projects.settings_of(project).mask
    rows: dict[str, dict[str, Any]] = {}
    turns = []
    for served in traffic:
        text = _kept(served.text, masking)
        digest = fingerprint(text)
        both = {
            "project_id": project.id,
            "digest": digest,
            "intent": served.intent,
            "seen_at": served.seen_at,
        }
        times = rows[digest]["times"] + 1 if digest in rows else 1
        rows[digest] = dict(
            both, text=text, uploaded=False, times=times, confidence=served.confidence, source=served.source
        )
        if served.user or served.conversation:
            turns.append(dict(both, user=served.user, conversation=served.conversation))
    statement = upsert(session, MessageRow)
    new = statement.excluded
    again = {"times": MessageRow.times + new.times, "seen_at": new.seen_at} | {
        name: case((new.source.is_(None), getattr(MessageRow, name)), else_=new[name])
        for name in ("intent", "confidence", "source")
    }
    if rows:
        session.execute(
            statement.on_conflict_do_update(index_elements=["project_id", "digest"], set_=again),
            list(rows.values()),
        )
    if turns:
        session.connection().execute(insert(TurnRow), turns)


def add_feedback(session: Session, project: ProjectRow, message: Served, feedback: dict[str, Any]) -> None:
    """Keeps the message, unless it is kept already: feedback is no further use of it."""
    same = (
        MessageRow.project_id == project.id,
        MessageRow.digest == fingerprint(as_kept(project, message.text)),
    )
    times = session.scalar(select(MessageRow.times).where(*same)) or 1
    record(session, project, [message])
    session.execute(update(MessageRow).where(*same).values(feedback=feedback, times=times))


def rename_intents(session: Session, project: ProjectRow, names: Mapping[str, str]) -> None:
    """In the answers that were served, and in the suggestions of feedback."""
    for table in (MessageRow, TurnRow):
        renamed = update(table).where(table.project_id == project.id, table.intent.in_(names))
        session.connection().execute(renamed.values(intent=case(dict(names), value=table.intent)))
    for row in session.scalars(_with_feedback(project)):
        if row.feedback and (new := names.get(row.feedback.get("intent") or "")):
            row.feedback = row.feedback | {"intent": new}


def restore(session: Session, project: ProjectRow, messages: Iterable[dict[str, Any]]) -> list[int]:
    """Puts back messages, each given as its columns, and returns their new ids. Safe to repeat."""
    statement = upsert(session, MessageRow)
    feedback = func.coalesce(MessageRow.feedback, statement.excluded.feedback)
    back = statement.on_conflict_do_update(
        index_elements=["project_id", "digest"],
        set_={"times": statement.excluded.times, "feedback": feedback},
    ).returning(MessageRow.id)
    ids = [
        session.execute(back, {"project_id": project.id, "digest": fingerprint(m["text"]), **m}).scalar_one()
        for m in messages
    ]
    _check_room(session, project)
    return ids


def unlabel(session: Session, project: ProjectRow, texts: Collection[str], intent: str | None) -> None:
    """Deletes the examples that labelling these texts made, also if their intent has been renamed since."""
    made = or_(
        ExampleRow.digest.in_([fingerprint(text.strip(), intent) for text in texts]),
        ExampleRow.message.in_([fingerprint(text.strip()) for text in texts]),
    )
    ids = session.scalars(select(ExampleRow.id).filter_by(project_id=project.id).where(made))
    examples.remove(session, project, list(ids))


def newest(
    session: Session, project: ProjectRow, limit: int, offset: int = 0, *conditions: ColumnElement[bool]
) -> list[MessageRow]:
    query = (
        select(MessageRow)
        .where(*_current(project), *conditions)
        .order_by(MessageRow.seen_at.desc(), MessageRow.id)
    )
    return list(session.scalars(query.limit(limit).offset(offset)))


def matching(project: ProjectRow, search: str | None, user: str | None) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if search:
        conditions.append(MessageRow.text.icontains(search, autoescape=True))
    if user:
        sent = select(TurnRow.digest).filter_by(project_id=project.id, user=user)
        conditions.append(MessageRow.digest.in_(sent))
    return conditions


def unlabelled(session: Session, project: ProjectRow) -> list[Waiting]:
    """What the inbox reviews: the newest with feedback, and then the newest of the rest.

    A text that is an example already is left out, unless feedback calls its answer wrong.
    """
    known = set(examples.texts(session, project)) - disputed(session, project)

    def first(condition: ColumnElement[bool], limit: int) -> list[Waiting]:
        query = select(MessageRow.__table__).where(*_current(project), condition)
        query = query.order_by(MessageRow.seen_at.desc(), MessageRow.id)
        with session.connection().execute(query.execution_options(yield_per=1000)) as rows:
            return list(islice((row for row in rows if row.text not in known), limit))

    found = first(MessageRow.feedback.is_not(None), REVIEWED_FEEDBACK)
    return found + first(MessageRow.feedback.is_(None), REVIEWED - len(found))


def disputed(session: Session, project: ProjectRow) -> set[str]:
    """The texts whose answers were called wrong."""
    return set(session.scalars(select(MessageRow.text).where(*_current(project), *_DISPUTED)))


def count_unlabelled(session: Session, project: ProjectRow) -> int:
    if not count(session, project):
        return 0
    # No index holds the texts. EXCEPT takes one pass on both databases, unlike NOT IN or NOT EXISTS.
    known = select(ExampleRow.text).filter_by(project_id=project.id)
    undisputed = or_(MessageRow.feedback.is_(None), _RIGHT)
    waiting = select(MessageRow.text).where(*_current(project), undisputed).except_(known)
    total = session.scalar(select(func.count()).select_from(waiting.subquery())) or 0
    return total + count(session, project, *_DISPUTED)


def texts(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> list[str]:
    return list(
        session.scalars(
            select(MessageRow.text).where(*_current(project), *conditions).order_by(MessageRow.id)
        )
    )


def count(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> int:
    return session.scalar(select(func.count()).where(*_current(project), *conditions)) or 0


def take(session: Session, project: ProjectRow, ids: list[int]) -> list[str]:
    """Deletes these messages and returns their texts."""
    doomed = delete(MessageRow).where(MessageRow.project_id == project.id, MessageRow.id.in_(ids))
    taken = dict(session.execute(doomed.returning(MessageRow.id, MessageRow.text)).all())
    if gone := [row_id for row_id in ids if row_id not in taken]:
        raise NotFound(f"The project has no message {gone[0]}.")
    return [taken[row_id] for row_id in sorted(taken)]


def dismiss(session: Session, project: ProjectRow, ids: list[int]) -> int:
    texts = take(session, project, ids)
    quotes.forget(session, project, texts, ["compare"])
    return len(texts)


def _with_feedback(project: ProjectRow) -> Select[MessageRow]:
    return select(MessageRow).where(*_current(project), MessageRow.feedback.is_not(None))


def _check_room(session: Session, project: ProjectRow) -> None:
    if (total := count(session, project, MessageRow.uploaded.is_(True))) > limits.MESSAGES:
        raise InvalidInput(f"That would make {total:,} messages; a project may hold {limits.MESSAGES:,}.")


def _current(project: ProjectRow) -> tuple[ColumnElement[bool], ...]:
    return MessageRow.project_id == project.id, or_(
        MessageRow.uploaded, MessageRow.seen_at > projects.retention_cutoff(project)
    )


def _rows(project: ProjectRow, texts: Iterable[str], uploaded: bool) -> list[dict[str, object]]:
    shared = {"project_id": project.id, "uploaded": uploaded, "seen_at": time.time()}
    return [
        {**shared, "digest": fingerprint(t), "text": t, "times": n}
        for t, n in Counter(map(str.strip, texts)).items()
    ]
