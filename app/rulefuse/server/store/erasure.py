"""Deletes kept traffic, with all that refers to it: a user's, the expired, or all of it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, case, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.traffic import Served
from rulefuse.server.store import examples, messages, projects, quotes
from rulefuse.server.store.database import upsert
from rulefuse.server.store.examples import fingerprint
from rulefuse.server.store.tables import ErasureRow, ExampleRow, MessageRow, ProjectRow, TurnRow

_EVERYONE = "*"
# A replica buffers a message for seconds, or for as long as it waits for a lock.
_REMEMBERED_SECONDS = 3_600
# An example that more people have sent is nobody's own, and the list of them would grow without end.
_USERS_OF_AN_EXAMPLE = 10


@dataclass(frozen=True)
class Erased:
    messages: int
    conversations: int
    examples: int


def erase_user(session: Session, project: ProjectRow, user: str) -> tuple[Erased, list[str]]:
    """With the texts of the examples. A text stays if it was uploaded, or another named user has sent it."""
    _remember(session, project, fingerprint(user))
    here = TurnRow.project_id == project.id
    named = select(TurnRow.conversation).where(here, TurnRow.user == user, TurnRow.conversation.is_not(None))
    conversations = session.scalar(select(func.count()).select_from(named.distinct().subquery())) or 0
    # A chatbot may learn who the user is only in the middle of a conversation.
    theirs = or_(TurnRow.user == user, TurnRow.user.is_(None) & TurnRow.conversation.in_(named))
    sent = select(TurnRow.digest).where(here, theirs)
    own = sent.except_(select(TurnRow.digest).where(here, TurnRow.user != user, TurnRow.digest.in_(sent)))
    texts = _delete_messages(session, project, MessageRow.digest.in_(own), MessageRow.uploaded.is_(False))
    made = examples.by_id(session, project, ExampleRow.message.in_(own))
    examples.remove(session, project, list(made))
    quotes.forget(session, project, texts)
    quotes.forget_imports(session, project)
    uses = select(func.count()).where(here, theirs, TurnRow.digest == MessageRow.digest).scalar_subquery()
    shared = update(MessageRow).where(MessageRow.project_id == project.id, MessageRow.digest.in_(sent))
    session.execute(shared.values(times=case((MessageRow.times > uses, MessageRow.times - uses), else_=1)))
    session.execute(delete(TurnRow).where(here, theirs))
    return Erased(len(texts), conversations, len(made)), [example.text for example in made.values()]


def clear(session: Session, project: ProjectRow) -> int:
    """Deletes all messages and conversations, and returns how many messages there were."""
    _remember(session, project, _EVERYONE)
    total = messages.count(session, project)
    quotes.forget(session, project, _delete_messages(session, project), ["compare"])
    _retire_turns(session, project, float("inf"))
    return total


def expire(session: Session, project: ProjectRow) -> None:
    """Deletes kept traffic that is past its retention, and the oldest of it beyond the limit."""

    def cutoff(times: Select[float]) -> float:
        overflow = session.scalar(
            times.order_by(times.selected_columns[0].desc()).offset(limits.MESSAGES).limit(1)
        )
        return max(overflow or 0.0, projects.retention_cutoff(project))

    traffic = MessageRow.uploaded.is_(False)
    until = cutoff(select(MessageRow.seen_at).filter_by(project_id=project.id).where(traffic))
    texts = _delete_messages(session, project, traffic, MessageRow.seen_at <= until)
    quotes.forget(session, project, texts, ["compare"])
    _retire_turns(session, project, cutoff(select(TurnRow.seen_at).filter_by(project_id=project.id)))
    stale = ErasureRow.erased_at < time.time() - _REMEMBERED_SECONDS
    session.execute(delete(ErasureRow).filter_by(project_id=project.id).where(stale))


def not_erased(session: Session, project: ProjectRow, traffic: Iterable[Served]) -> list[Served]:
    """Leaves out what was erased while it waited in a replica's buffer."""
    query = select(ErasureRow.digest, ErasureRow.erased_at).filter_by(project_id=project.id)
    if not (erased := dict(session.execute(query).all())):
        return list(traffic)
    everyone = erased.get(_EVERYONE, 0.0)
    return [s for s in traffic if s.seen_at > max(everyone, erased.get(fingerprint(s.user), 0.0))]


def _remember(session: Session, project: ProjectRow, digest: str) -> None:
    now = time.time()
    statement = upsert(session, ErasureRow).values(project_id=project.id, digest=digest, erased_at=now)
    session.execute(
        statement.on_conflict_do_update(index_elements=["project_id", "digest"], set_={"erased_at": now})
    )


def _delete_messages(session: Session, project: ProjectRow, *conditions: ColumnElement[bool]) -> list[str]:
    doomed = delete(MessageRow).where(MessageRow.project_id == project.id, *conditions)
    return list(session.scalars(doomed.returning(MessageRow.text)))


def _retire_turns(session: Session, project: ProjectRow, until: float) -> None:
    """Examples do not expire, so whose they are is kept for an erasure: as a turn with a time of 0."""
    here = TurnRow.project_id == project.id
    if not session.scalar(select(exists().where(here, TurnRow.seen_at > 0, TurnRow.seen_at <= until))):
        return
    labelled = select(ExampleRow.message).filter_by(project_id=project.id)
    first = func.min(TurnRow.id)
    senders = (
        select(
            first.label("id"),
            func.row_number().over(partition_by=TurnRow.digest, order_by=first).label("place"),
        )
        .where(here, TurnRow.user.is_not(None), TurnRow.digest.in_(labelled))
        .group_by(TurnRow.digest, TurnRow.user)
        .subquery()
    )
    kept = select(senders.c.id).where(senders.c.place <= _USERS_OF_AN_EXAMPLE)
    old = here, TurnRow.seen_at <= until
    session.execute(delete(TurnRow).where(*old, TurnRow.id.not_in(kept)))
    session.execute(
        update(TurnRow).where(*old, TurnRow.seen_at > 0).values(conversation=None, intent=None, seen_at=0)
    )
