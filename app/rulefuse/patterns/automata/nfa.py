"""Thompson's construction, and the closures that let a set of its positions be one integer.

Bit p of such a set stands for the p-th leaf; bits 0 and 1 say that the pattern may end here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from rulefuse.patterns.matching.wordlist import FIRST, INSIDE, LAST, OUTSIDE, TAGS, WHOLE
from rulefuse.patterns.syntax.tree import (
    Anchor,
    Capture,
    Chain,
    Choice,
    Listed,
    Node,
    Repeat,
    WordRegex,
    Words,
)

ACCEPT, ACCEPT_AT_END = 1, 2
ACCEPTING = ACCEPT | ACCEPT_AT_END
FIRST_POSITION = 2
LEAD = -1
"""The tag of a leaf that reads a word which may lead up to a built-in value."""


class Op(IntEnum):
    DONE = 0
    READ = 1
    EITHER = 2
    AGAIN = 3
    OPEN = 4
    CLOSE = 5
    START = 6
    END = 7


class Step(NamedTuple):
    op: int
    targets: list[int]
    """In order of preference."""
    position: int = 0
    capture: str = ""


class Leaf(NamedTuple):
    """A test of one word: by the word itself, or by its tag in the word list `listed`."""

    next: int
    words: frozenset[str] = frozenset()
    regexes: frozenset[WordRegex] = frozenset()
    negated: bool = False
    listed: str = ""
    tag: int = OUTSIDE

    @property
    def is_literal(self) -> bool:
        return not self.negated and self.tag != LEAD and bool(self.words or self.listed)

    def admits(self, word: str | None, hits: frozenset[str]) -> bool:
        """`hits` holds the `exact` of each regex that the word matches. Not for list leaves."""
        return (word in self.words or any(regex.exact in hits for regex in self.regexes)) != self.negated


Marks = tuple[Step, ...]
"""The captures opened and closed on the way from one word to the next."""


@dataclass
class Nfa:
    steps: list[Step] = field(default_factory=lambda: [Step(Op.DONE, [])])
    leaves: dict[int, Leaf] = field(default_factory=dict)
    start: int = 0
    outdoes: dict[int, int] = field(default_factory=dict)
    """For a position, the others that can lead to no match that it cannot. Only for determinising."""
    _reach: dict[tuple[int, bool], int] = field(default_factory=dict)
    _exits: dict[tuple[int, bool], dict[int, Marks]] = field(default_factory=dict)

    def exits(self, step: int, at_start: bool = False) -> dict[int, Marks]:
        """The bits that `step` leads to without reading a word, most preferred first."""
        if (found := self._exits.get((step, at_start))) is not None:
            return found
        found = {}
        seen = set()
        stack: list[tuple[int, bool, Marks]] = [(step, False, ())]
        while stack:
            index, ended, marks = stack.pop()
            if (index, ended) in seen:
                continue
            seen.add((index, ended))
            here = self.steps[index]
            if here.op == Op.DONE:
                found[int(ended)] = marks
            elif here.op == Op.READ:
                if not ended:
                    found[here.position] = marks
            elif here.op != Op.START or at_start:
                marks = (*marks, here) if here.capture else marks
                stack += [(target, ended or here.op == Op.END, marks) for target in reversed(here.targets)]
        self._exits[step, at_start] = found
        return found

    def reach(self, step: int, at_start: bool = False) -> int:
        if (found := self._reach.get((step, at_start))) is None:
            found = self._reach[step, at_start] = sum(1 << bit for bit in self.exits(step, at_start))
        return found

    def follow(self, position: int) -> int:
        return self.reach(self.leaves[position].next)

    def positions_by_tag(self) -> dict[str, list[int]]:
        """For each word list in the pattern, the positions that read each tag."""
        lists: dict[str, list[int]] = {}
        for position, leaf in self.leaves.items():
            if leaf.listed:
                lists.setdefault(leaf.listed, [0] * len(TAGS))[leaf.tag] |= 1 << position
        return lists


def bits(mask: int) -> Iterator[int]:
    """The set bits, highest first."""
    while mask:
        bit = mask.bit_length() - 1
        yield bit
        mask ^= 1 << bit


def build_nfa(tree: Node) -> Nfa:
    nfa = Nfa()
    nfa.start = _build(nfa, tree, 0)
    return nfa


def _add(nfa: Nfa, step: Step) -> int:
    nfa.steps.append(step)
    return len(nfa.steps) - 1


def _read(nfa: Nfa, leaf: Leaf) -> int:
    position = FIRST_POSITION + len(nfa.leaves)
    nfa.leaves[position] = leaf
    return _add(nfa, Step(Op.READ, [leaf.next], position))


def _build(nfa: Nfa, node: Node, then: int) -> int:
    """Works backwards: returns the step that matches `node` and goes on to `then`."""
    match node:
        case Words():
            return _read(nfa, Leaf(then, node.words, node.regexes, node.negated))
        case Listed(name, negated=True):
            return _read(nfa, Leaf(then, negated=True, listed=name))
        case Listed(name, leads=leads):
            rest = _add(nfa, Step(Op.AGAIN, []))
            ways = (rest, INSIDE), (then, LAST), (then, WHOLE), (rest, FIRST)
            reads = [_read(nfa, Leaf(target, listed=name, tag=tag)) for target, tag in ways]
            nfa.steps[rest].targets.extend(reads[:2])
            entry = _add(nfa, Step(Op.EITHER, reads[2:]))
            if leads:
                nfa.steps[entry].targets.append(_read(nfa, Leaf(entry, leads, tag=LEAD)))
            return entry
        case Anchor(at_start):
            return _add(nfa, Step(Op.START if at_start else Op.END, [then]))
        case Chain(items):
            for item in reversed(items):
                then = _build(nfa, item, then)
            return then
        case Choice(options):
            return _add(nfa, Step(Op.EITHER, [_build(nfa, option, then) for option in options]))
        case Capture(name, item):
            inner = _build(nfa, item, _add(nfa, Step(Op.CLOSE, [then], capture=name)))
            return _add(nfa, Step(Op.OPEN, [inner], capture=name))
    assert isinstance(node, Repeat)
    return _repeat(nfa, node, then)


def _repeat(nfa: Nfa, node: Repeat, then: int) -> int:
    base = FIRST_POSITION + len(nfa.leaves)
    if node.high is None:
        loop = _add(nfa, Step(Op.AGAIN, []))
        body = _build(nfa, node.item, loop)
        nfa.steps[loop].targets.extend([body, then])
        entry, copies, required = body if node.low else loop, max(node.low, 1), node.low - 1
    else:
        entry, copies, required = then, node.high, node.low
        for _ in range(node.high - node.low):
            entry = _add(nfa, Step(Op.AGAIN, [_build(nfa, node.item, entry), then]))
    for _ in range(required):
        entry = _build(nfa, node.item, entry)

    # In x{m,n} a copy that may already stop outdoes the later ones; in x{m,} a copy outdoes the earlier
    # ones. Knowing it keeps `a .{0,30} b` at 30 subsets instead of 2^30. Copy 0 is the last.
    width = (FIRST_POSITION + len(nfa.leaves) - base) // copies
    order = range(copies)[::-1] if node.high is None else range(min(copies, copies - node.low + 1))
    outdone = 0
    for copy in order:
        for offset in range(width if outdone else 0):
            position = base + copy * width + offset
            nfa.outdoes[position] = nfa.outdoes.get(position, 0) | outdone << offset
        outdone |= 1 << base + copy * width
    return entry
