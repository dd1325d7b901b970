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
        if digest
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
        found[str(conversation)].append(labelled.get(digest) or KeptTurn(digest, text, intent, False))
    return dict(found)


def earlier(
    session: Session, project: ProjectRow, ids: Collection[int], most: int = 5
) -> dict[int, list[KeptTurn]]:
    """By message id, the turns that came before its latest use in a conversation."""
    # Not as one join, which SQLite plans as a pass over the ids for each turn.
    named = select(MessageRow.digest, MessageRow.id).filter_by(project_id=project.id)
    wanted = dict(session.execute(named.where(MessageRow.id.in_(ids))).all())
    uses = select(TurnRow.digest, TurnRow.conversation)
    last = select(func.max(TurnRow.id)).where(*_in_conversations(project), TurnRow.digest.in_(wanted))
    rows = session.execute(uses.where(TurnRow.id.in_(last.group_by(TurnRow.digest).correlate(None))))
    latest = {digest: name for digest, name in rows if name}
    if not latest:
        return {}
    held = conversations(session, project, TurnRow.conversation.in_(set(latest.values())))
    places = {(name, turn.digest): n for name, turns in held.items() for n, turn in enumerate(turns)}
    return {
        wanted[digest]: held[name][max(place - most, 0) : place]
        for digest, name in latest.items()
        if (place := places.get((name, digest)))
    }


def _in_conversations(project: ProjectRow) -> tuple[ColumnElement[bool], ...]:
    current = TurnRow.seen_at > projects.retention_cutoff(project)
    return TurnRow.project_id == project.id, TurnRow.conversation.is_not(None), current
