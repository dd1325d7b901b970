"""The stored form of compiled rules: a line of JSON with a column for each field, then the automata."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from rulefuse.patterns.matching.affixes import Affixes
from rulefuse.patterns.matching.automaton import Compiled
from rulefuse.patterns.matching.envelope import seal, unseal
from rulefuse.patterns.syntax.rule import Rule

Known = Mapping[tuple[str, str], Compiled]
"""Rules that are compiled already, by pattern and cache key."""

_COLUMNS = [field.name for field in fields(Rule)]


class Stored(NamedTuple):
    rules: Sequence[Rule]
    compiled: Sequence[Compiled]
    language: str
    text: str
    affixes: Affixes
    exact: bool


def pack(stored: Stored) -> bytes:
    bodies = [rule.packed for rule in stored.compiled]
    head = {
        "language": stored.language,
        "text": stored.text,
        "exact": stored.exact,
        "affixes": stored.affixes.by_name,
        "before_units": stored.affixes.before_units,
        "rules": [list(map(attrgetter(column), stored.rules)) for column in _COLUMNS],
        "cache_keys": [rule.cache_key for rule in stored.compiled],
        "sizes": list(map(len, bodies)),
    }
    return seal("rules", b"".join([orjson.dumps(head), b"\n", *bodies]))


def unpack(data: bytes, known: Mapping[str, Known]) -> Stored:
    """`known` is by language. Those rules are shared rather than read, with all that they have cached."""
    line, _, body = unseal("rules", data).partition(b"\n")
    head = orjson.loads(line)
    if isinstance(head, list):
        return _format_1(head[0], head[1], body)
    language = head["language"]
    rules, shared = list(map(Rule, *head["rules"])), known.get(language, {})
    places = pairwise(accumulate(head["sizes"], initial=0))
    compiled = [
        shared.get((rule.pattern, cache_key)) or Compiled.from_packed(body[start:end])
        for rule, cache_key, (start, end) in zip(rules, head["cache_keys"], places, strict=True)
    ]
    by_name = {
        name: (tuple(prefixes), tuple(endings)) for name, (prefixes, endings) in head["affixes"].items()
    }
    affixes = Affixes(language, by_name, tuple(head["before_units"]))
    return Stored(rules, compiled, language, head["text"], affixes, head["exact"])


def _format_1(language: str, rows: list[Any], body: bytes) -> Stored:
    """A row for each rule, and no source text."""
    places = pairwise(accumulate((size for _, _, size in rows), initial=0))
    compiled = [
        Compiled.from_packed(orjson.dumps(facts) + b"\n" + body[start:end])
        for (_, facts, _), (start, end) in zip(rows, places, strict=True)
    ]
    return Stored([Rule(*rule) for rule, _, _ in rows], compiled, language, "", Affixes(language), True)
