"""A project's compiled rules, and what they make of a message. Safe to share between threads."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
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

    def captures(self, match: Match) -> Iterator[tuple[str, int, int, str | None]]:
        """Wherever the rule matches: a capture's name, its span of words, and its list entry's value."""
        compiled = self._rules.compiled[match.index]
        if not compiled.has_captures:
            return
        tags, automaton, captures = self.reading.tags, compiled.automaton, list[Captured]()
        assert isinstance(tags, _Tags)
        admitted = automaton.positions(self.reading, automaton.classes(self.reading))
        for _span in automaton.finder.spans(admitted, captures):
            while captures:
                name, first, last, listed = captures.pop()
                yield name, first, last, tags.found[listed].get((first, last)) if listed else None


class RuleSet:
    def __init__(
        self,
        rules: Sequence[Rule],
        compiled: Sequence[Compiled],
        lists: Mapping[str, WordList],
        language: str,
        text: str = "",
    ) -> None:
        self.text = text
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
        head = orjson.dumps([self.language, rows, self.text])
        return seal("rules", b"".join([head, b"\n", *(rule.data for rule in self.compiled)]))

    @classmethod
    def from_bytes(cls, data: bytes, lists: Mapping[str, WordList]) -> "RuleSet":
        """Use `load_rules`, which also takes those of an older tokenizer."""
        head, _, body = unseal("rules", data).partition(b"\n")
        language, rows, *text = orjson.loads(head)  # Format 1 has no text.
        rules, compiled, start = [], [], 0
        for rule, facts, size in rows:
            rules.append(Rule(*rule))
            facts.append(body[start : start + size])
            compiled.append(Compiled(*facts))
            start += size
        loaded = cls(rules, compiled, lists, language, *text)
        loaded._checksum = checksum(data)
        loaded.scan([])  # builds the index now, so that no request waits for it
        return loaded
