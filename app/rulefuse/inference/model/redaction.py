"""Takes words out of the files of a bundle that spell them out. A network's weights stay as they are."""

from collections.abc import Callable, Set
from typing import Any

import orjson

from rulefuse.clauses.profiles import PROFILES
from rulefuse.data.artifacts import Files
from rulefuse.inference.anaphora import INTENT_WORDS
from rulefuse.inference.model.bundle import MANIFEST, TAGGER, VOCABULARY, checksum
from rulefuse.text.accents import unaccented

Keeps = Callable[[str], bool]


def _words(words: list[str], keeps: Keeps) -> list[str]:
    return list(filter(keeps, words))


def _intent_words(lists: list[list[str]], keeps: Keeps) -> list[list[str]]:
    return [_words(words, keeps) for words in lists]


def _schema(schema: dict[str, Any], keeps: Keeps) -> dict[str, Any]:
    tables = schema.keys() & {"values", "spellings"}
    return schema | {name: {k: v for k, v in schema[name].items() if keeps(k)} for name in tables}


def _profiles(stored: dict[str, Any], keeps: Keeps) -> dict[str, Any]:
    for habit in stored.get("habits", ()):
        refused = habit.get("refused", [])
        refused[:] = _words(refused, keeps)
    for own in stored.get("relearnt", {}).values():
        _profiles(own, keeps)
    return stored


_FILTERS: dict[str, Callable[[Any, Keeps], Any]] = {
    VOCABULARY: _words,
    INTENT_WORDS: _intent_words,
    TAGGER: _schema,
    PROFILES: _profiles,
}
WORDED_FILES = frozenset((MANIFEST, *_FILTERS))


def redacted(files: Files, words: Set[str]) -> Files:
    """Those of the `WORDED_FILES` that change. `words` have no accents. The manifest keeps its format."""

    def keeps(phrase: str) -> bool:
        return words.isdisjoint(map(unaccented, phrase.split()))

    changed = {}
    for name in files.keys() & _FILTERS:
        if (left := _FILTERS[name](orjson.loads(files[name]), keeps)) != orjson.loads(files[name]):
            changed[name] = orjson.dumps(left)
    if changed:
        manifest = orjson.loads(files[MANIFEST])
        manifest["checksums"] |= {name: checksum(data) for name, data in changed.items()}
        changed[MANIFEST] = orjson.dumps(manifest)
    return changed
