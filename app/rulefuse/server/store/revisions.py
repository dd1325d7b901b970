"""Revisions of a project's rules and lists.

What the author wrote (`source`, `lists/NAME`) is zlib-packed JSON and is kept for ever. Its compiled form
(`compiled/...`) is kept for the live revision only, and is rebuilt from the source if it cannot be read.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import select
from sqlalchemy.orm import Session

from rulefuse.data.example import Entry
from rulefuse.errors import BadBundle, NotFound
from rulefuse.patterns import RuleSet, Source, WordList, compile_rules, load_rules
from rulefuse.server.store import files, projects
from rulefuse.server.store.tables import ProjectRow, RevisionRow

_SOURCE, _LISTS = "source", "lists/"
_COMPILED, _AUTOMATA = "compiled/", "compiled/rules"


@dataclass(frozen=True)
class LoadedRevision:
    """A revision in memory, with the digests of its files, by which the next one reuses its parts."""

    number: int
    rules: RuleSet
    digests: files.Digests


def get(session: Session, project: ProjectRow, number: int) -> RevisionRow:
    revision = session.scalar(select(RevisionRow).filter_by(project_id=project.id, number=number))
    if revision is None:
        raise NotFound(f"The project has no revision {number}.")
    return revision


def history(session: Session, project: ProjectRow, limit: int, offset: int) -> list[RevisionRow]:
    newest_first = select(RevisionRow).filter_by(project_id=project.id).order_by(RevisionRow.number.desc())
    return list(session.scalars(newest_first.limit(limit).offset(offset)))


def source(session: Session, project: ProjectRow, number: int) -> Source:
    if number == 0:
        return Source()
    stored = _unpack(files.read(session, _digests(session, project, number)[_SOURCE]))
    return Source(stored["text"], tuple(stored["rule_ids"]), stored["next_id"])


def list_digests(session: Session, project: ProjectRow, number: int) -> dict[str, str]:
    return _lists(_digests(session, project, number))


def entries(session: Session, digest: str) -> list[Entry]:
    return [Entry(value, tuple(synonyms)) for value, *synonyms in _unpack(files.read(session, digest))]


def load(session: Session, project: ProjectRow, previous: LoadedRevision | None = None) -> LoadedRevision:
    """The live revision. `previous` is any earlier one of the same project."""
    language = projects.settings_of(project).language
    digests = _digests(session, project, project.revision)
    # By content: a database that came back older gives its numbers out again.
    if previous and (previous.digests, previous.rules.language) == (digests, language):
        return LoadedRevision(project.revision, previous.rules, digests)
    try:
        rules = _read_compiled(session, digests, previous) if digests else None
    except BadBundle:
        rules = None
    if rules is None:
        lists = {name: WordList.build(entries(session, d), language) for name, d in _lists(digests).items()}
        rules = compile_rules(source(session, project, project.revision), lists, language)
    return LoadedRevision(project.revision, rules, digests)


def pack(text: Source, rules: RuleSet, base: LoadedRevision) -> tuple[dict[str, bytes], dict[str, str]]:
    """The files of the revision after `base`: new contents, and the digests of the lists that it keeps."""
    stored = {"text": text.text, "rule_ids": text.rule_ids, "next_id": text.next_id}
    new = {_SOURCE: _pack(stored), _AUTOMATA: rules.to_bytes()}
    kept: dict[str, str] = {}
    for name, words in rules.lists.items():
        written, built = _LISTS + name, _COMPILED + _LISTS + name
        if words is base.rules.lists.get(name):
            kept |= {written: base.digests[written], built: base.digests[built]}
        else:
            new |= {written: _pack_entries(words.entries), built: words.to_bytes()}
    return new, kept


def publish(
    session: Session, project: ProjectRow, digests: files.Digests, summary: str, key: str, rules: int
) -> None:
    if project.revision:
        files.unlink(session, get(session, project, project.revision), _COMPILED)
    project.revision += 1
    projects.mark_edited(project)
    revision = RevisionRow(
        project_id=project.id, number=project.revision, summary=summary, key=key, rules=rules
    )
    session.add(revision)
    session.flush()
    files.link(session, revision, digests)


def _read_compiled(session: Session, digests: files.Digests, previous: LoadedRevision | None) -> RuleSet:
    lists = {}
    for name in _lists(digests):
        built = _COMPILED + _LISTS + name
        if previous and previous.digests.get(built) == digests[built]:
            lists[name] = previous.rules.lists[name]
        else:
            lists[name] = WordList.from_bytes(files.read(session, digests[built]))
    return load_rules(files.read(session, digests[_AUTOMATA]), lists, previous.rules if previous else None)


def _digests(session: Session, project: ProjectRow, number: int) -> dict[str, str]:
    return files.listing(session, get(session, project, number)) if number else {}


def _lists(digests: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(_LISTS): d for name, d in sorted(digests.items()) if name.startswith(_LISTS)}


def _pack_entries(items: Iterable[Entry]) -> bytes:
    return _pack([(entry.value, *entry.synonyms) for entry in items])


def _pack(value: object) -> bytes:
    return zlib.compress(orjson.dumps(value), 1)


def _unpack(data: bytes) -> Any:
    return orjson.loads(zlib.decompress(data))
