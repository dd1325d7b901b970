"""One compiled rule at run time: its DFA says whether it matches, and its NFA says where."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from itertools import repeat
from operator import getitem
from typing import Any, NamedTuple

import orjson

from rulefuse.patterns.automata.alphabet import Alphabet
from rulefuse.patterns.automata.dfa import Branch, Dfa, Row
from rulefuse.patterns.automata.nfa import ACCEPTING, FIRST_POSITION, LEAD, Leaf, Nfa, Op, Step, bits
from rulefuse.patterns.matching.spans import SpanFinder
from rulefuse.patterns.syntax.tree import WordRegex

_MOST_LINKED = 4_000
_MOST_RECALLED, _LONGEST_RECALLED = 256, 48
"""Shapes of message that one rule remembers, and their length in words: at most about 40 kB."""
_ZEROS = repeat(0)
_LONE_CAPTURE = Counter([Op.OPEN, Op.EITHER, Op.AGAIN, Op.CLOSE, Op.DONE])
_NONE: frozenset[Any] = frozenset()


Span = tuple[int, int, int]
"""A match's first word, its last word excluded, and how many of its words are literal."""


class Reading(NamedTuple):
    """A message as every automaton sees it."""

    words: Sequence[str]
    hits: Sequence[frozenset[str]]
    """The regexes that each word matches."""
    tags: Mapping[str, Sequence[int]]
    """By word list."""


class Automaton:
    def __init__(self, nfa: Nfa, alphabet: Alphabet, dfa: Dfa) -> None:
        self.nfa, self.alphabet, self.dfa = nfa, alphabet, dfa
        self._class_of = alphabet.literals.get
        self._regexes = frozenset(regex.exact for regex in alphabet.regexes) or _NONE
        self._by_tag = nfa.positions_by_tag()
        self._masks: dict[int, int] = {}
        # Most tables are small. Rows that hold each other can be walked without running any bytecode.
        self._linked: list[Any] = []
        if not dfa.branches and dfa.bases and len(dfa.entries) * len(dfa.bases[0]) <= _MOST_LINKED:
            rows: list[list[Any]] = [[] for _ in dfa.entries]
            for state, (row, entry) in enumerate(zip(rows, dfa.entries, strict=True)):
                targets = [state] * len(dfa.bases[0]) if entry is None else dfa.targets(entry)
                row += [*map(rows.__getitem__, targets), dfa.accepting[state]]
            self._linked = rows[0]
        self._recalled: dict[bytes, Span | None] | None = None
        if not self._by_tag and len(dfa.bases[0] if dfa.bases else ()) <= 256:
            self._recalled = {}
        # Words that the rule does not name make no difference before its first word, or after its last.
        gaps = sum(1 << position for position, leaf in nfa.leaves.items() if leaf.negated)
        opening = nfa.reach(nfa.start)
        open_ended = any(nfa.follow(position) & ACCEPTING for position in bits(gaps))
        self._front = b"" if opening & gaps or opening != nfa.reach(nfa.start, True) else b"\0"
        self._back = b"" if open_ended or any(step.op == Op.END for step in nfa.steps) else b"\0"
        self.lone_capture = _lone_capture(nfa) if self._by_tag else None

    @cached_property
    def finder(self) -> SpanFinder:
        return SpanFinder(self.nfa)

    def classes(self, reading: Reading) -> list[int]:
        classes = list(map(self._class_of, reading.words, _ZEROS))
        if self._regexes:
            for index, hits in enumerate(reading.hits):
                if hits and not self._regexes.isdisjoint(hits):
                    classes[index] = self.alphabet.classify(reading.words[index], hits)
        return classes

    def accepts(self, reading: Reading, classes: list[int]) -> bool:
        if self._linked:
            return reduce(getitem, classes, self._linked)[-1] is True
        return self.dfa.accepting[self.dfa.path(classes, reading.tags)[-1]]

    def search(self, reading: Reading) -> Span | None:
        """The leftmost match. Most messages have one of a few shapes once their words are classes."""
        if (recalled := self._recalled) is None:
            return self._search(reading, self.classes(reading))
        classes = bytes(self.classes(reading) if self._regexes else map(self._class_of, reading[0], _ZEROS))
        rest = classes.lstrip(self._front)
        skipped, shape = len(classes) - len(rest), rest.rstrip(self._back)
        if shape in recalled:
            span = recalled[shape]
            return span and (span[0] + skipped, span[1] + skipped, span[2])
        span = self._search(reading, list(classes))
        if len(shape) <= _LONGEST_RECALLED and len(recalled) < _MOST_RECALLED:
            recalled[shape] = span and (span[0] - skipped, span[1] - skipped, span[2])
        return span

    def _search(self, reading: Reading, classes: list[int]) -> Span | None:
        if not self.accepts(reading, classes):
            return None
        return next(self.finder.spans(self.positions(reading, classes), []))

    def matches(self, reading: Reading) -> bool:
        return self.accepts(reading, self.classes(reading))

    def path(self, reading: Reading) -> list[int]:
        return self.dfa.path(self.classes(reading), reading.tags)

    def positions(self, reading: Reading, classes: list[int]) -> list[int]:
        """For each word, the positions that admit it."""
        try:
            masks = list(map(self._masks.__getitem__, classes))
        except KeyError:
            masks = list(map(self._mask, classes, reading.words, reading.hits))
        for name, by_tag in self._by_tag.items():
            masks = [mask | by_tag[tag] for mask, tag in zip(masks, reading.tags[name], strict=True)]
        return masks

    def _mask(self, symbol: int, word: str, hits: frozenset[str]) -> int:
        if symbol not in self._masks:
            leaves = self.nfa.leaves.items()
            self._masks[symbol] = sum(
                1 << p for p, leaf in leaves if not leaf.listed and leaf.admits(word, hits)
            )
        return self._masks[symbol]

    def to_bytes(self) -> bytes:
        nfa, alphabet, dfa = self.nfa, self.alphabet, self.dfa
        numbers = {regex.exact: number for number, regex in enumerate(alphabet.regexes)}
        leaves = [
            [step, sorted(words), sorted(numbers[regex.exact] for regex in regexes), *rest]
            for step, words, regexes, *rest in nfa.leaves.values()
        ]
        rows = [[base, list(own), list(own.values())] for base, own in dfa.rows]
        parts = (
            [nfa.steps, leaves, nfa.start],
            [alphabet.literals, alphabet.regexes, alphabet.others],
            [dfa.accepting, dfa.entries, dfa.branches, rows, dfa.bases],
        )
        return zlib.compress(orjson.dumps(parts, default=list), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Automaton":
        (steps, stored_leaves, start), (literals, stored, others), table = orjson.loads(zlib.decompress(data))
        regexes = [WordRegex(source, exact, coarse, tuple(words)) for source, exact, coarse, words in stored]
        leaves = {
            position: Leaf(
                step, frozenset(words) or _NONE, frozenset(regexes[n] for n in numbers) or _NONE, *rest
            )
            for position, (step, words, numbers, *rest) in enumerate(stored_leaves, FIRST_POSITION)
        }
        accepting, entries, branches, rows, bases = table
        rows = [Row(base, dict(zip(symbols, targets, strict=True))) for base, symbols, targets in rows]
        return cls(
            Nfa(list(map(Step._make, steps)), leaves, start),
            Alphabet(literals, regexes, others),
            Dfa(accepting, entries, list(map(Branch._make, branches)), rows, bases),
        )


def _lone_capture(nfa: Nfa) -> tuple[str, str] | None:
    """The capture and the list of a pattern that is just `(?<name> @list)`, which needs no automaton."""
    leaves = [leaf for leaf in nfa.leaves.values() if leaf.tag != LEAD]
    ops = Counter(step.op for step in nfa.steps if step.op != Op.READ)
    if len(leaves) == 4 and ops == _LONE_CAPTURE and all(leaf.listed and not leaf.negated for leaf in leaves):
        return nfa.steps[nfa.start].capture, leaves[0].listed
    return None


@dataclass(eq=False, slots=True)
class Compiled:
    """A rule's stored automaton, unpacked at first use, and what must be known of it before then."""

    cache_key: str
    """What the pattern's names meant when it was compiled."""
    states: int
    work: int
    excess_work: int
    has_captures: bool
    prefilter: list[list[str]]
    """A message can match only if it has a key from each of these."""
    regexes: list[list[str]]
    """The exact and coarse form of each."""
    lists: list[str]
    packed: bytes
    """The fields above as a line of JSON, and then the automaton."""
    unpacked: Automaton | None = None

    @classmethod
    def of(cls, automaton: Automaton, **facts: Any) -> "Compiled":
        line = orjson.dumps([facts[field.name] for field in fields(cls) if field.name in facts])
        return cls(**facts, packed=line + b"\n" + automaton.to_bytes())

    @classmethod
    def from_packed(cls, packed: bytes) -> "Compiled":
        facts = orjson.loads(packed[: packed.index(b"\n")])
        facts.append(packed)
        return cls(*facts)

    @property
    def automaton(self) -> Automaton:
        if self.unpacked is None:
            self.unpacked = Automaton.from_bytes(self.packed.partition(b"\n")[2])
        return self.unpacked
