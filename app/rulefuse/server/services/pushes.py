"""Stops a push that would undo a change on the server which the folder has never held. Git does the merging.

The server's present state is compared with a base: the state that the folder pulled, if it has pulled since
the last push, and otherwise the state that the last push left.
"""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from hashlib import blake2b
from typing import TypeVar

import orjson
from sqlalchemy.orm import Session

from rulefuse.data.example import Example
from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import Conflict
from rulefuse.formats import checkout, folder
from rulefuse.formats.checkout import Checkout, Pulled
from rulefuse.formats.contents import Contents
from rulefuse.formats.difference import things
from rulefuse.server.services.edits import Import
from rulefuse.server.services.import_report import LISTED
from rulefuse.server.store import examples, projects, responses, revisions
from rulefuse.server.store.tables import ProjectRow, PushRow

_HASH_BYTES = 8

K = TypeVar("K")


class Push:
    """Made before the import changes the project, and finished after it."""

    def __init__(self, session: Session, project: ProjectRow, action: Import, source: Checkout) -> None:
        self._session, self._project, self._action, self._source = session, project, action, source
        self._last = session.get(PushRow, project.id) or PushRow(
            project_id=project.id, rules_revision=0, lists_revision=0, hashes=b"", digests={}
        )
        self._revision = project.revision
        self._before = self._data() if action.fast_forward else Contents()
        pulled = source.pulled
        is_own = pulled and abs(pulled.since.timestamp() - project.created_at) < 0.001
        is_new = pulled and pulled.model_dump(mode="json") != self._last.pulled
        self._pulled: Pulled | None = pulled if is_own and is_new else None

    def finish(self, renamed: Mapping[str, str]) -> None:
        after, last, action = self._data(), self._last, self._action
        bases = {folder.RULES: last.rules_revision, folder.LISTS: last.lists_revision}
        if self._pulled and self._pulled.revision <= self._revision:
            bases = dict.fromkeys(bases, self._pulled.revision)
        left = _settings(after), _examples(after.examples), _responses(after)
        if action.fast_forward:
            undone = [line for name, base in bases.items() for line in self._undone_in_file(name, base)]
            undone += self._undone_whole(folder.MANIFEST, _settings, left[0])
            undone += self._undone_examples(left[1], renamed)
            if not action.spares(folder.RESPONSES):
                undone += self._undone_whole(folder.RESPONSES, _responses, left[2])
            if undone:
                raise Conflict(
                    "Nothing was stored, since it would undo changes that were made on the server.",
                    undone=undone[:LISTED],
                )
        # The folder has not seen the part whose file it lacks.
        last.rules_revision, last.lists_revision = (
            base if action.spares(name) else self._project.revision for name, base in bases.items()
        )
        # Nor a setting that it leaves out.
        stated = left[0].keys() & {*_settings(Contents(settings=action.settings)), *self._left()}
        seen = left[2].keys() & self._left() if action.spares(folder.RESPONSES) else left[2]
        last.hashes = b"".join([*stated, *left[1], *seen])
        last.digests, last.pulled = self._source.digests, self._source.model_dump(mode="json")["pulled"]
        self._session.add(last)

    def _data(self) -> Contents:
        settings = projects.settings_of(self._project)
        return Contents(
            language=settings.language,
            settings=settings.model_dump(exclude={"language"}),
            examples=examples.everything(self._session, self._project),
            responses=responses.everything(self._session, self._project),
        )

    def _undone_in_file(self, name: str, base: int) -> list[str]:
        if base == self._revision:
            return []
        then, now, after = (self._file(name, n) for n in (base, self._revision, self._project.revision))
        return _undone(then.keys(), now, after)

    def _file(self, name: str, revision: int) -> dict[object, str]:
        session, project = self._session, self._project
        if name == folder.RULES:
            bot = Contents(rules=revisions.source(session, project, revision).text)
        else:
            lists = revisions.list_digests(session, project, revision)
            bot = Contents(lists={name: revisions.entries(session, digest) for name, digest in lists.items()})
        comments = [line for raw in bot.rules.splitlines() if (line := raw.strip()).startswith("#")]
        found: dict[object, str] = {line: line for line in comments}
        for kind, lines in things(bot).items():
            found.update(((kind, key), line) for key, line in lines.items())
        return found

    def _undone_whole(
        self, name: str, part: Callable[[Contents], dict[bytes, str]], after: Mapping[bytes, str]
    ) -> list[str]:
        """In a file of which a pull notes only the digest."""
        now = part(self._before)
        if not self._pulled:
            return _undone(self._left(), now, after)
        is_current = self._is_pulled(name, replace(self._before, examples=[]))
        return [] if is_current else _differing(now, after)

    def _undone_examples(self, after: Mapping[bytes, str], renamed: Mapping[str, str]) -> list[str]:
        stored = self._before.examples
        now = _examples(stored)
        if not self._pulled:
            base: Set[bytes] = self._left()
        # New examples come last, so those that were pulled are still known if nothing else has changed.
        elif self._is_pulled(folder.EXAMPLES, Contents(examples=stored[: self._pulled.examples])):
            base = _examples(stored[: self._pulled.examples]).keys()
        else:
            return _differing(now, after)
        # An example that only follows its intent's new name is not lost.
        moved = {
            _hash(example.to_json()): ""
            for example in stored
            if (name := renamed.get(example.intent or ""))
            and _hash(example.to_json()) not in base
            and _hash(replace(example, intent=name).to_json()) in after
        }
        return _undone(base, now, {**after, **moved})

    def _is_pulled(self, name: str, bot: Contents) -> bool:
        content = folder.to_files(bot)[name]
        return bool(self._pulled and self._pulled.digests.get(name) == checkout.digest(name, content))

    def _left(self) -> set[bytes]:
        """The settings, examples and responses that the last push left, as hashes: a deleted text is gone."""
        packed = self._last.hashes
        return {packed[start : start + _HASH_BYTES] for start in range(0, len(packed), _HASH_BYTES)}


def _undone(base: Set[K], now: Mapping[K, str], after: Mapping[K, str]) -> list[str]:
    lost = [f"would delete {line}" for key, line in now.items() if key not in base and key not in after]
    back = [f"would bring back {line}" for key, line in after.items() if key in base and key not in now]
    return lost + back


def _differing(now: Mapping[K, str], after: Mapping[K, str]) -> list[str]:
    """Without a base, any difference may be the server's change."""
    added = [f"would add {line}" for key, line in after.items() if key not in now]
    return _undone(set(), now, after) + added


def _settings(bot: Contents) -> dict[bytes, str]:
    defaults = ProjectSettings().model_dump()
    return {
        _hash([name, value]): f"the setting {name} = {value}"
        for name, value in bot.stated_settings.items()
        if value != defaults[name]
    }


def _responses(bot: Contents) -> dict[bytes, str]:
    return {
        _hash({intent: text}): f"the response of {intent}: {text}" for intent, text in bot.responses.items()
    }


def _examples(found: Iterable[Example]) -> dict[bytes, str]:
    return {_hash(e.to_json()): f"the example {e.intent or 'out of scope'}: {e.text}" for e in found}


def _hash(value: object) -> bytes:
    return blake2b(orjson.dumps(value), digest_size=_HASH_BYTES).digest()
