"""One compiled rule at run time: its DFA says whether it matches, and its NFA says where.

To find spans, one pass from the right marks the positions from which a match can still be finished. A walk
from the left then takes the most preferred of those at each word, and never has to go back: the result of a
backtracking matcher, in time linear in the message.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from rulefuse.patterns.alphabet import Alphabet
from rulefuse.patterns.dfa import Branch, Dfa, Row
from rulefuse.patterns.nfa import ACCEPT, ACCEPTING, FIRST_POSITION, Leaf, Nfa, Op, Step, bits
from rulefuse.patterns.tree import WordRegex
from rulefuse.patterns.wordlist import TAGS

_MOST_REMEMBERED = 256


class Reading(NamedTuple):
    """A message as every automaton sees it."""

    words: Sequence[str]
    hits: Sequence[frozenset[str]]
    """The regexes that each word matches."""
    tags: Mapping[str, Sequence[int]]
    """By word list."""


class Captured(NamedTuple):
    name: str
    first: int
    last: int
    listed: str
    """The word list that read the first word, if one did."""


class Span(NamedTuple):
    first: int
    last: int
    literals: int
    captures: list[Captured]


@dataclass(eq=False)
class Automaton:
    nfa: Nfa
    alphabet: Alphabet
    dfa: Dfa
    # Threads may fill these together: each would write the same value.
    _masks: dict[int, int] = field(default_factory=dict)
    _viable: dict[tuple[int, int], int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_tag: dict[str, list[int]] = {}
        for position, leaf in self.nfa.leaves.items():
            if leaf.listed:
                self._by_tag.setdefault(leaf.listed, [0] * len(TAGS))[leaf.tag] |= 1 << position
        self.literal = {position: leaf.is_literal for position, leaf in self.nfa.leaves.items()}
        self._starts = self.nfa.reach(self.nfa.start), self.nfa.reach(self.nfa.start, True)

    def classes(self, reading: Reading) -> list[int]:
        if self.alphabet.regexes:
            return list(map(self.alphabet.classify, reading.words, reading.hits))
        known = self.alphabet.literals.get
        return [known(word, 0) for word in reading.words]

    def path(self, reading: Reading) -> list[int]:
        return self.dfa.path(self.classes(reading), reading.tags)

    def positions(self, reading: Reading, classes: list[int]) -> list[int]:
        """For each word, the positions that admit it."""
        try:
            masks = [self._masks[symbol] for symbol in classes]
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

    def spans(self, reading: Reading, classes: list[int]) -> Iterator[Span]:
        """Every match that does not overlap an earlier one, from the left, repeats greedy."""
        after = ACCEPTING
        viable = [after]
        remembered = self._viable
        for mask in reversed(self.positions(reading, classes)):
            after = remembered.get((mask, after)) or self._step_back(mask, after)
            viable.append(after)
        viable.reverse()
        anywhere, at_start = self._starts
        first = 0
        while first < len(classes):
            if viable[first] & (anywhere if first else at_start):
                span = self._walk(first, viable)
                yield span
                first = span.last
            else:
                first += 1

    def _step_back(self, mask: int, after: int) -> int:
        if len(self._viable) >= _MOST_REMEMBERED:
            self._viable.clear()
        before = ACCEPT + sum(1 << position for position in bits(mask) if self.nfa.follow(position) & after)
        self._viable[mask, after] = before
        return before

    def _walk(self, first: int, viable: list[int]) -> Span:
        nfa, index, literals = self.nfa, first, 0
        exits = nfa.exits(nfa.start, first == 0)
        opened: list[tuple[int, int]] = []
        captures = []
        while True:
            allowed = viable[index]
            for bit in exits:
                if allowed >> bit & 1:
                    break
            for mark in exits[bit]:
                if mark.op == Op.OPEN:
                    opened.append((index, bit))
                    continue
                start, position = opened.pop()
                if start < index:
                    captures.append(Captured(mark.capture, start, index, nfa.leaves[position].listed))
            if bit < FIRST_POSITION:
                return Span(first, index, literals, captures)
            literals += self.literal[bit]
            exits = nfa.exits(nfa.leaves[bit].next)
            index += 1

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
            position: Leaf(step, frozenset(words), frozenset(regexes[number] for number in numbers), *rest)
            for position, (step, words, numbers, *rest) in enumerate(stored_leaves, FIRST_POSITION)
        }
        accepting, entries, branches, rows, bases = table
        rows = [Row(base, dict(zip(symbols, targets, strict=True))) for base, symbols, targets in rows]
        return cls(
            Nfa(list(map(Step._make, steps)), leaves, start),
            Alphabet(literals, regexes, others),
            Dfa(accepting, entries, list(map(Branch._make, branches)), rows, bases),
        )


@dataclass(eq=False, slots=True)
class Compiled:
    """A rule's stored automaton, unpacked at first use, and what must be known of it before then."""

    stamp: str
    """What the pattern's names meant when it was compiled."""
    states: int
    work: int
    excess_work: int
    has_captures: bool
    needs: list[list[str]]
    """A message can match only if it has a key from each of these."""
    regexes: list[list[str]]
    """The exact and coarse form of each."""
    lists: list[str]
    data: bytes
    unpacked: Automaton | None = None

    @property
    def automaton(self) -> Automaton:
        if self.unpacked is None:
            self.unpacked = Automaton.from_bytes(self.data)
        return self.unpacked
