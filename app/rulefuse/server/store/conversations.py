"""Imported conversations. `turns.py` has those that were kept from traffic.

A turn holds no text. It has the digest of an example's or a message's, and is gone when that is.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import case, delete, func, insert, select, update
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.conversation import Conversations, Utterance, current, free_name
from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.server.store import examples, messages, projects
from rulefuse.server.store.examples import fingerprint
from rulefuse.server.store.tables import MessageRow, ProjectRow, UtteranceRow

_FEW = 500


def count_turns(session: Session, project: ProjectRow) -> int:
    return session.scalar(select(func.count()).where(UtteranceRow.project_id == project.id)) or 0


def everything(
    session: Session, project: ProjectRow, stored: Iterable[Example] | None = None
) -> dict[str, list[Utterance]]:
    """`stored` are the project's examples, where the caller has read them already."""
    columns = UtteranceRow.conversation, UtteranceRow.digest, UtteranceRow.intent, UtteranceRow.labelled
    rows = session.execute(select(*columns).filter_by(project_id=project.id).order_by(UtteranceRow.id)).all()
    if not rows:
        return {}
    labelled = examples.unannotated(session, project) if stored is None else list(stored)
    uploaded = messages.texts(session, project, MessageRow.uploaded.is_(True))
    texts = {fingerprint(text): text for text in (*uploaded, *(example.text for example in labelled))}
    found = defaultdict(list)
    for name, digest, intent, is_labelled in rows:
        if digest is None or digest in texts:
            found[name].append(Utterance(digest and texts[digest], intent, is_labelled))
    return current(found, labelled, uploaded)


def add(
    session: Session, project: ProjectRow, given: Conversations, exact: bool, alone: bool
) -> tuple[list[str], list[str]]:
    """Safe to repeat. With `alone`, all others are deleted. Returns the new or changed, and the deleted.

    One that goes on from the stored one of its name takes its place, and with `exact` any does. Another
    gets a free name, since each file may number its conversations from 1.
    """
    if not (given or alone):
        return [], []
    held = everything(session, project)
    changed: dict[str, list[Utterance]] = {}
    taken = {*held, *given}
    namesakes = defaultdict(set)
    for name, stored in held.items():
        namesakes[name.rpartition(" (")[0]].add(_said(stored))
    for name, turns in given.items():
        old, said = held.get(name, []), _said(turns)
        if not (exact or said[: len(old)] == _said(old)):
            if said in namesakes[name] or said == _said(old)[: len(said)]:
                continue
            taken.add(name := free_name(name, taken))
        if list(turns) != old:
            changed[name] = list(turns)
    # By their rows, since `held` lacks one whose texts are all gone.
    names = select(UtteranceRow.conversation).filter_by(project_id=project.id).distinct()
    others = sorted(set(session.scalars(names)) - given.keys()) if alone else []
    doomed = [*changed, *others]
    own = delete(UtteranceRow).filter_by(project_id=project.id)
    for start in range(0, len(doomed), _FEW):
        session.execute(own.where(UtteranceRow.conversation.in_(doomed[start : start + _FEW])))
    rows = [
        {
            "project_id": project.id,
            "conversation": name,
            "digest": turn.text and fingerprint(turn.text),
            "intent": turn.intent,
            "labelled": turn.labelled,
        }
        for name, turns in changed.items()
        for turn in turns
    ]
    if rows:
        if (total := count_turns(session, project) + len(rows)) > limits.TURNS:
            raise InvalidInput(f"That would make {total:,} turns; a project may hold {limits.TURNS:,}.")
        session.connection().execute(insert(UtteranceRow), rows)
    if doomed:
        _changed(project)
    return list(changed), others


def clear(session: Session, project: ProjectRow) -> None:
    """Their examples and messages stay."""
    if count_turns(session, project):
        session.execute(delete(UtteranceRow).filter_by(project_id=project.id))
        _changed(project)


def rename(session: Session, project: ProjectRow, names: Mapping[str, str]) -> None:
    renamed = update(UtteranceRow).where(
        UtteranceRow.project_id == project.id, UtteranceRow.intent.in_(names)
    )
    session.execute(renamed.values(intent=case(dict(names), value=UtteranceRow.intent)))


def _said(turns: Iterable[Utterance]) -> tuple[str | None, ...]:
    """What tells one conversation from another, however its turns have been labelled since."""
    return tuple(turn.text or turn.intent for turn in turns)


def _changed(project: ProjectRow) -> None:
    project.data_version += 1
    projects.mark_edited(project)
