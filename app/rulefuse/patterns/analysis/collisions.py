"""Finds shortest sentences in which two rules claim the same words.

Any two unanchored rules match a sentence that holds one match after the other, or one in the other's gap.
That is no collision. They collide if one needs no word beyond those that the other names, or if both match
the very same stretch and name a word of it in common. The search is breadth first through both NFAs.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from rulefuse.patterns.analysis.deadline import Deadline
from rulefuse.patterns.analysis.sentences import FILLERS
from rulefuse.patterns.analysis.vocabulary import Vocabulary
from rulefuse.patterns.automata.nfa import ACCEPT, ACCEPTING, LEAD, Leaf, Nfa, bits
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.wordlist import WHOLE

_START, _BEFORE, _AFTER = -1, -2, -3
_NOTHING: frozenset[str] = frozenset()

Place = tuple[int, tuple[str, ...]]
"""A step of the NFA, or a place outside the match; and the words left of a list's entry."""


class Move(NamedTuple):
    words: frozenset[str]
    named: bool
    """If so it reads one of `words`, and if not, any other word."""
    to: Place


class Walker:
    """One rule, as moves over the vocabulary."""

    def __init__(self, nfa: Nfa, vocabulary: Vocabulary) -> None:
        self._nfa, self._vocabulary = nfa, vocabulary
        self.moves = cache(self._moves)
        leaves = nfa.leaves.values()
        self.words = self._named(leaf for leaf in leaves if not leaf.negated) or _NOTHING
        self.has_gap = any(leaf.negated for leaf in leaves)
        self.first = self._named(nfa.leaves[position] for position in bits(nfa.reach(nfa.start, True)))
        self.last = self._named(leaf for leaf in leaves if nfa.reach(leaf.next) & ACCEPTING)

    def _named(self, leaves: Iterable[Leaf]) -> frozenset[str] | None:
        """None if one of them takes any word."""
        sets = [None if leaf.negated else self._vocabulary.named_by(leaf) for leaf in leaves]
        return None if None in sets else _NOTHING.union(*filter(None, sets))

    def is_done(self, place: Place) -> bool:
        step, rest = place
        return step == _AFTER or (step >= 0 and not rest and bool(self._nfa.reach(step) & ACCEPTING))

    def _moves(self, place: Place) -> list[Move]:
        nfa, (step, rest) = self._nfa, place
        if rest:
            return [Move(frozenset(rest[:1]), True, (step, rest[1:]))]
        reach = ACCEPT if step == _AFTER else nfa.reach(nfa.start if step < 0 else step, step == _START)
        moves = []
        for leaf in (nfa.leaves[position] for position in bits(reach & ~ACCEPTING)):
            if leaf.tag == LEAD:
                continue
            if not leaf.listed or leaf.negated:
                moves.append(Move(self._vocabulary.named_by(leaf), not leaf.negated, (leaf.next, ())))
            elif leaf.tag == WHOLE:
                entries = self._vocabulary.entries[leaf.listed].items()
                moves += [Move(frozenset(first), True, (leaf.next, more)) for more, first in entries]
        if reach & ACCEPT or step < 0:
            moves.append(Move(_NOTHING, False, (_AFTER if reach & ACCEPT else _BEFORE, ())))
        return moves


def suspects(rules: RuleSet, walkers: dict[int, Walker], deadline: Deadline) -> Iterator[tuple[int, int]]:
    """Pairs of different intents that pass a quick test, on sets of words, for either kind of collision."""
    holds: dict[str | None, int] = defaultdict(int)
    starts, ends, by_intent = holds.copy(), holds.copy(), holds.copy()
    for index, walker in walkers.items():
        deadline.check()
        by_intent[rules.rules[index].intent] |= 1 << index
        if walker.has_gap:
            for table, words in (holds, walker.words), (starts, walker.first), (ends, walker.last):
                for word in [None] if words is None else words:
                    table[word] |= 1 << index

    def sharing(table: dict[str | None, int], words: frozenset[str] | None) -> int:
        return -1 if words is None else reduce(or_, map(table.__getitem__, words), table[None])

    everyone = sum(by_intent.values())
    seen = set()
    for same_stretch in (False, True):
        for index, walker in walkers.items():
            deadline.check()
            if not same_stretch:
                met = rules.prefilter.look_up(list(walker.words))[0] | rules.prefilter.any_value
                others = rules.prefilter.candidates(met)
            elif walker.has_gap:
                others = (
                    sharing(holds, walker.words) & sharing(starts, walker.first) & sharing(ends, walker.last)
                )
            else:
                continue
            for other in bits(others & everyone & ~by_intent[rules.rules[index].intent]):
                if (pair := (min(index, other), max(index, other))) not in seen:
                    seen.add(pair)
                    yield pair


def collisions(a: Walker, b: Walker, deadline: Deadline) -> Iterator[tuple[str, ...]]:
    """Sentences in which the two collide, shortest first. The caller checks each against the real lists."""
    # Two places; has each named a word alone; have both named the same one; do their stretches differ?
    start = ((_START, ()), (_START, ()), False, False, False, False)
    queue: deque[tuple[tuple[Place, Place, bool, bool, bool, bool], tuple[str, ...]]] = deque([(start, ())])
    seen = set()
    while queue:
        (here, there, a_alone, b_alone, shared, uneven), words = queue.popleft()
        for ours, theirs in product(a.moves(here), b.moves(there)):
            deadline.check()
            outside = (ours.to[0] < 0) + (theirs.to[0] < 0)
            if outside == 2 or (word := _common_word(ours, theirs)) is None:
                continue
            state = (
                ours.to,
                theirs.to,
                a_alone or ours.named > theirs.named,
                b_alone or theirs.named > ours.named,
                shared or (ours.named and theirs.named),
                uneven or outside == 1,
            )
            both_alone = state[2] and state[3]
            if both_alone and state[5]:
                continue
            if a.is_done(ours.to) and b.is_done(theirs.to) and (state[4] or not both_alone):
                yield (*words, word)
            if state not in seen:
                seen.add(state)
                queue.append((state, (*words, word)))


def _common_word(a: Move, b: Move) -> str | None:
    if not a.named and not b.named:
        return next((word for word in FILLERS if word not in a.words and word not in b.words), None)
    if not a.named:
        a, b = b, a
    return min(a.words & b.words if b.named else a.words - b.words, default=None)
