"""Subset construction of the DFA that accepts each message in which the pattern matches somewhere.

A dense table would hold states x classes x 5^lists cells: millions, for a definition of 2,000 phrases. So a
state asks only about the lists that matter there, in a tree of branches, to find its row; and a row holds
only its differences from a base row that many share.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rulefuse.patterns import bounds
from rulefuse.patterns.automata.nfa import ACCEPT, ACCEPTING, Nfa, bits
from rulefuse.patterns.bounds import TooComplex, Work
from rulefuse.patterns.matching.wordlist import TAGS

_WIDE = 16


class Row(NamedTuple):
    base: int
    own: dict[int, int]


class Branch(NamedTuple):
    listed: str
    children: list[int]
    """By tag. As in `Dfa.entries`, n is row n and ~n is branch n."""


@dataclass
class Dfa:
    """State 0 is the start."""

    accepting: list[bool] = field(default_factory=list)
    entries: list[int | None] = field(default_factory=list)
    """Each state's row or branch; None if no word leads out of it."""
    branches: list[Branch] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    bases: list[list[int]] = field(default_factory=list)

    def path(self, classes: Sequence[int], tags: Mapping[str, Sequence[int]]) -> list[int]:
        """The states visited, up to the first that cannot be left."""
        state, path = 0, [0]
        entries, rows, bases = self.entries, self.rows, self.bases
        for index, symbol in enumerate(classes):
            if (entry := entries[state]) is None:
                break
            while entry < 0:
                listed, children = self.branches[~entry]
                entry = children[tags[listed][index]]
            base, own = rows[entry]
            state = own[symbol] if symbol in own else bases[base][symbol]
            path.append(state)
        return path

    def choices(self, state: int) -> Iterator[tuple[dict[str, int], int]]:
        """Each row that a state can use, with the tags that select it."""
        entry = self.entries[state]
        stack: list[tuple[dict[str, int], int]] = [] if entry is None else [({}, entry)]
        while stack:
            tags, entry = stack.pop()
            if entry >= 0:
                yield tags, entry
            else:
                listed, children = self.branches[~entry]
                stack += [(tags | {listed: tag}, children[tag]) for tag in reversed(TAGS)]

    def targets(self, row: int) -> list[int]:
        """A row written out: the next state for each class of words."""
        base, own = self.rows[row]
        return [own.get(symbol, target) for symbol, target in enumerate(self.bases[base])]


def determinise(nfa: Nfa, masks: list[int], work: Work) -> Dfa:
    """`masks` holds the positions that admit each class of words."""
    return _Subsets(nfa, masks, work).build()


class _Subsets:
    """A state is the set of positions that may read the next word."""

    def __init__(self, nfa: Nfa, masks: list[int], work: Work) -> None:
        self.nfa, self.masks, self.work = nfa, masks, work
        self.dfa = Dfa()
        self.cost = 1 + len(nfa.leaves) // 2000
        self.subsets: list[int] = []
        self.states: dict[int, int] = {}
        self.targets: dict[tuple[int, int], int] = {}
        self.entries: dict[tuple[int, int], int] = {}
        self.bases: dict[tuple[int, int], tuple[int, set[int]]] = {}
        self.restart = nfa.reach(nfa.start)
        self.outdoers = sum(1 << position for position in nfa.outdoes)

        common = nfa.reach(nfa.start, True)
        for position, leaf in nfa.leaves.items():
            common |= (leaf.negated or bool(leaf.listed)) << position
        for step in {leaf.next for leaf in nfa.leaves.values()}:
            work.spend(3 * len(exits := nfa.exits(step)))
            common |= nfa.reach(step) if len(exits) > _WIDE else 0
        self.lists = [(name, sum(by_tag), by_tag) for name, by_tag in nfa.positions_by_tag().items()]
        self.common = common
        self.classes: dict[int, list[int]] = defaultdict(list)
        for symbol, mask in enumerate(masks):
            work.spend((mask & ~common).bit_count())
            for position in bits(mask & ~common):
                self.classes[position].append(symbol)

    def build(self) -> Dfa:
        self.state(self.nfa.reach(self.nfa.start, True))
        for subset in self.subsets:
            self.dfa.accepting.append(bool(subset & ACCEPTING))
            is_final = subset in (0, ACCEPT)
            self.dfa.entries.append(None if is_final else self.entry(subset & ~ACCEPTING, self.restart))
        return self.dfa

    def state(self, subset: int) -> int:
        if subset & ACCEPT:
            subset = ACCEPT
        self.work.spend(self.cost * (subset & self.outdoers).bit_count())
        for position in bits(subset & self.outdoers):
            subset &= ~self.nfa.outdoes[position]
        if subset not in self.states:
            if len(self.subsets) == bounds.STATES:
                raise TooComplex
            self.states[subset] = len(self.subsets)
            self.subsets.append(subset)
        return self.states[subset]

    def advance(self, fired: int, reached: int) -> int:
        for position in bits(fired):
            reached |= self.nfa.follow(position)
        return reached

    def target(self, fired: int, reached: int) -> int:
        if (state := self.targets.get((fired, reached))) is None:
            self.work.spend(self.cost * (2 + fired.bit_count()))
            state = self.targets[fired, reached] = self.state(self.advance(fired, reached))
        return state

    def entry(self, subset: int, reached: int) -> int:
        """The row or branch for a subset, where the lists asked so far lead to the positions `reached`.

        Tags that lead to the same positions share an entry, or k lists would make 5^k of them.
        """
        if reached & ACCEPT:
            subset, reached = 0, ACCEPT
        if (entry := self.entries.get((subset, reached))) is not None:
            return entry
        self.work.spend(6)
        for name, positions, by_tag in self.lists:
            if asked := subset & positions:
                self.work.spend(self.cost * asked.bit_count())
                children = [self.entry(subset ^ asked, self.advance(asked & t, reached)) for t in by_tag]
                entry = ~len(self.dfa.branches)
                self.dfa.branches.append(Branch(name, children))
                break
        else:
            entry = self.row(subset, reached)
        self.entries[subset, reached] = entry
        return entry

    def row(self, subset: int, reached: int) -> int:
        shared = subset & self.common
        if (shared, reached) not in self.bases:
            self.bases[shared, reached] = len(self.dfa.bases), set(range(len(self.masks)))
            self.dfa.bases.append([0] * len(self.masks))
        base, unfilled = self.bases[shared, reached]
        symbols = {symbol for position in bits(subset ^ shared) for symbol in self.classes[position]}
        self.work.spend(self.cost * (len(symbols) + len(unfilled) + (subset ^ shared).bit_count()))
        own = {symbol: self.target(subset & self.masks[symbol], reached) for symbol in sorted(symbols)}
        # A base's cell is filled only when some row shows it: it might add a state that nothing reaches.
        for symbol in sorted(unfilled - symbols):
            self.dfa.bases[base][symbol] = self.target(shared & self.masks[symbol], reached)
        self.bases[shared, reached] = base, unfilled & symbols
        self.dfa.rows.append(Row(base, own))
        return len(self.dfa.rows) - 1
