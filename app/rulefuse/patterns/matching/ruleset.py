"""A project's compiled rules, and what they make of a message. Safe to share between threads."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from rulefuse.errors import BadBundle
from rulefuse.patterns.automata.nfa import bits
from rulefuse.patterns.matching.automaton import Compiled, Reading
from rulefuse.patterns.matching.envelope import checksum, seal, unseal
from rulefuse.patterns.matching.prefilter import Prefilter
from rulefuse.patterns.matching.spans import Captured
from rulefuse.patterns.matching.wordlist import WordList
from rulefuse.patterns.syntax.rule import Rule
from rulefuse.text import Token

_UNPACKED_RATIO = 30


class Match(NamedTuple):
    """A rule's leftmost match: words `first` to `last`, last excluded."""

    rule: Rule
    index: int  # type: ignore[assignment]
    first: int
    last: int
    literals: int


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    value: str
    start: int
    end: int


class _Tags(dict[str, list[int]]):
    """Tags the message with a list when a rule first asks."""

    __slots__ = ("found", "lists", "words")

    def __init__(self, lists: Mapping[str, WordList], words: Sequence[str]) -> None:
        self.lists, self.words = lists, words
        self.found: dict[str, dict[tuple[int, int], str]] = {}

    def __missing__(self, name: str) -> list[int]:
        tags, self.found[name] = self.lists[name].tag(self.words)
        self[name] = tags
        return tags


@dataclass(slots=True, eq=False)
class Scan:
    tokens: Sequence[Token]
    matches: list[Match]
    reading: Reading
    _rules: "RuleSet"

    def states(self) -> NDArray[np.int64]:
        """The states that the matching rules visited, once each, numbered through all the rules' automata.

        Those of the rules that reject count as zero, so the cost does not grow with the rules.
        """
        rules = self._rules
        visited = {
            rules.offsets[index] + state
            for _, index, *_ in self.matches
            for state in rules.compiled[index].automaton.path(self.reading)
        }
        return np.array(sorted(visited), dtype=np.int64)


class RuleSet:
    def __init__(
        self,
        rules: Sequence[Rule],
        compiled: Sequence[Compiled],
        lists: Mapping[str, WordList],
        language: str,
    ) -> None:
        self.rules = tuple(rules)
        self.compiled = tuple(compiled)
        self.language = language
        self.lists = {
            name: entries if entries.language == language else WordList.build(entries.entries, language)
            for name, entries in lists.items()
        }
        self.intents = frozenset(r.intent for r in rules if r.intent and r.mode in ("decide", "hint"))
        self.offsets = [0, *accumulate(rule.states for rule in compiled)]
        self.state_count = self.offsets[-1]
        self._used = sorted({name for rule in compiled for name in rule.lists})
        if missing := [name for name in self._used if name not in lists]:
            raise BadBundle(f"These stored rules need the word list {missing[0]}, which is missing.")

    @cached_property
    def prefilter(self) -> Prefilter:
        return Prefilter(self.compiled, {name: self.lists[name] for name in self._used})

    @cached_property
    def digest(self) -> str:
        parts = [self._checksum, *(self.lists[name].digest for name in self._used)]
        return hashlib.sha256(b"".join(parts)).hexdigest()

    @cached_property
    def _checksum(self) -> bytes:
        return checksum(self.to_bytes())

    @cached_property
    def nbytes(self) -> int:
        """An estimate of the memory held once every rule has run, without the lists."""
        return self.prefilter.nbytes + sum(1500 + _UNPACKED_RATIO * len(rule.data) for rule in self.compiled)

    def read(self, words: Sequence[str]) -> tuple[Reading, int]:
        """The words as the automata see them, and the needs of the index that they meet."""
        met, hits = self.prefilter.look_up(words)
        return Reading(words, hits, _Tags(self.lists, words)), met

    def scan(self, tokens: Sequence[Token]) -> Scan:
        reading, met = self.read([token[0] for token in tokens])
        matches = []
        for index in bits(self.prefilter.candidates(met, tokens[0][0] if tokens else None)):
            compiled = self.compiled[index]
            automaton = compiled.unpacked or compiled.automaton
            classes = automaton.classes(reading)
            if automaton.accepts(reading, classes):
                first, last, literals = next(
                    automaton.finder.spans(automaton.positions(reading, classes), [])
                )
                matches.append(Match(self.rules[index], index, first, last, literals))
        matches.reverse()
        return Scan(tokens, matches, reading, self)

    def entities(self, text: str, scan: Scan, intent: str | None) -> list[Entity]:
        """What the `entity:` rules and the matching rules of `intent` capture, from left to right."""
        found: dict[tuple[int, int, str], Entity] = {}
        tags = scan.reading.tags
        assert isinstance(tags, _Tags)
        for rule, index, *_ in scan.matches:
            compiled = self.compiled[index]
            if not compiled.has_captures or rule.mode == "veto" or rule.intent not in (None, intent):
                continue
            automaton, captures = compiled.automaton, list[Captured]()
            admitted = automaton.positions(scan.reading, automaton.classes(scan.reading))
            for _span in automaton.finder.spans(admitted, captures):
                while captures:
                    name, first, last, listed = captures.pop()
                    start, end = scan.tokens[first].start, scan.tokens[last - 1].end
                    value = tags.found[listed].get((first, last)) if listed else None
                    if value is not None or (start, -end, name) not in found:
                        found[start, -end, name] = Entity(name, value or text[start:end], start, end)
        return [found[key] for key in sorted(found)]

    def to_bytes(self) -> bytes:
        rows = [
            (
                (rule.id, rule.intent, rule.mode, rule.pattern, rule.line),
                (
                    c.cache_key,
                    c.states,
                    c.work,
                    c.excess_work,
                    c.has_captures,
                    c.prefilter,
                    c.regexes,
                    c.lists,
                ),
                len(c.data),
            )
            for rule, c in zip(self.rules, self.compiled, strict=True)
        ]
        head = orjson.dumps([self.language, rows])
        return seal("rules", b"".join([head, b"\n", *(rule.data for rule in self.compiled)]))

    @classmethod
    def from_bytes(cls, data: bytes, lists: Mapping[str, WordList]) -> "RuleSet":
        head, _, body = unseal("rules", data).partition(b"\n")
        language, rows = orjson.loads(head)
        rules, compiled, start = [], [], 0
        for rule, facts, size in rows:
            rules.append(Rule(*rule))
            facts.append(body[start : start + size])
            compiled.append(Compiled(*facts))
            start += size
        loaded = cls(rules, compiled, lists, language)
        loaded._checksum = checksum(data)
        loaded.scan([])  # builds the index now, so that no request waits for it
        return loaded
