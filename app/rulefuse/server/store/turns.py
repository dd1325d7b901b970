"""Who sent a kept message, and in which conversation.

A turn holds no text. It names its message by digest, so the text is found in the message or in the example
that labelling made of it, and is gone when they are.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from rulefuse.server.store import projects
from rulefuse.server.store.tables import ExampleRow, MessageRow, ProjectRow, TurnRow


@dataclass(frozen=True, slots=True)
class KeptTurn:
    """`intent` is the label if it is `labelled`, else the answer that was served. `text` may be deleted."""

    digest: str
    text: str | None
    intent: str | None
    labelled: bool


def conversations(
    session: Session, project: ProjectRow, *conditions: ColumnElement[bool]
) -> dict[str, list[KeptTurn]]:
    """The kept conversations by id, each with its turns in order."""
    labels = select(ExampleRow.message, ExampleRow.text, ExampleRow.intent).filter_by(project_id=project.id)
    labelled = {
        digest: KeptTurn(digest, text, intent, True)
        for digest, text, intent in session.execute(labels.where(ExampleRow.message.is_not(None)))
    }
    its_message = and_(MessageRow.project_id == project.id, MessageRow.digest == TurnRow.digest)
    query = (
        select(TurnRow.conversation, TurnRow.digest, MessageRow.text, TurnRow.intent)
        .outerjoin(MessageRow, its_message)
        .where(*_in_conversations(project), *conditions)
        .order_by(TurnRow.seen_at, TurnRow.id)
    )
    found = defaultdict(list)
    for conversation, digest, text, intent in session.execute(query):
        found[conversation].append(labelled.get(digest) or KeptTurn(digest, text, intent, False))
    return dict(found)


def earlier(
    session: Session, project: ProjectRow, ids: Collection[int], most: int = 5
) -> dict[int, list[KeptTurn]]:
    """By message id, the turns that came before its latest use in a conversation."""
    latest = (
        select(MessageRow.id.label("message"), func.max(TurnRow.id).label("turn"))
        .join(TurnRow, TurnRow.digest == MessageRow.digest)
        .where(MessageRow.project_id == project.id, MessageRow.id.in_(ids), *_in_conversations(project))
        .group_by(MessageRow.id)
        .subquery()
    )
    uses = session.execute(
        select(latest.c.message, TurnRow.digest, TurnRow.conversation).where(TurnRow.id == latest.c.turn)
    ).all()
    if not uses:
        return {}
    held = conversations(session, project, TurnRow.conversation.in_({use.conversation for use in uses}))
    places = {(name, turn.digest): n for name, turns in held.items() for n, turn in enumerate(turns)}
    return {
        message: held[name][max(place - most, 0) : place]
        for message, digest, name in uses
        if (place := places.get((name, digest)))
    }


def _in_conversations(project: ProjectRow) -> tuple[ColumnElement[bool], ...]:
    current = TurnRow.seen_at > projects.retention_cutoff(project)
    return TurnRow.project_id == project.id, TurnRow.conversation.is_not(None), current
