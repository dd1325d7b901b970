"""Where a rule matches, and what it captures: a backtracking matcher's answer, in linear time.

One pass from the right marks the positions from which a match can still be finished. A walk from the left
then takes the most preferred of those at each word, and never has to go back.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import getitem
from typing import Any, NamedTuple

from rulefuse.patterns.automata.nfa import ACCEPT, ACCEPTING, FIRST_POSITION, LEAD, Marks, Nfa, Op, bits

_MOST_REMEMBERED = 500


class Captured(NamedTuple):
    name: str
    first: int
    last: int
    listed: str
    """The word list that read the first word, if one did."""


class _Viable(dict[int, "_Viable"]):
    """The positions that can lead to a match from some word on; and, by the positions that admit the word
    before, the same for that word. Threads may fill it together: each would write an equal value."""

    __slots__ = ("finder", "mask", "moves", "starts")

    def __init__(self, finder: "SpanFinder", mask: int) -> None:
        self.finder, self.mask = finder, mask
        self.starts = bool(mask & finder.nfa.reach(finder.nfa.start))
        self.moves: dict[int, tuple[int, int, bool, Marks]] = {}

    def __missing__(self, admitted: int) -> "_Viable":
        follow = self.finder.nfa.follow
        mask = ACCEPT + sum(1 << position for position in bits(admitted) if follow(position) & self.mask)
        before = self[admitted] = self.finder.viable(mask)
        return before

    def move(self, step: int) -> tuple[int, int, bool, Marks]:
        """From `step` (-1 at the message's start): the bit taken, the next step, is it literal, its marks."""
        nfa = self.finder.nfa
        exits = nfa.exits(nfa.start, True) if step < 0 else nfa.exits(step)
        bit = next(bit for bit in exits if self.mask >> bit & 1)
        leaf = nfa.leaves.get(bit)
        move = self.moves[step] = bit, leaf.next if leaf else 0, bool(leaf and leaf.is_literal), exits[bit]
        return move


class SpanFinder:
    def __init__(self, nfa: Nfa) -> None:
        self.nfa = nfa
        self._opening = nfa.reach(nfa.start, True)
        self._forget()

    def _forget(self) -> None:
        self._known: dict[int, _Viable] = {}
        self._links = 0
        self._end = _Viable(self, ACCEPTING)

    def viable(self, mask: int) -> _Viable:
        self._links += 1
        if self._links > _MOST_REMEMBERED:
            self._forget()
        if (known := self._known.get(mask)) is None:
            known = self._known[mask] = _Viable(self, mask)
        return known

    def spans(self, admitted: Sequence[int], captures: list[Captured]) -> Iterator[tuple[int, int, int]]:
        """Each match that does not overlap an earlier one, as first word, last word and literal words.

        `admitted` has the positions that admit each word. Each match adds to `captures` as it is found.
        """
        backwards: Any = reversed(admitted)
        viable: list[_Viable] = list(accumulate(backwards, getitem, initial=self._end))
        viable.reverse()
        opened: list[tuple[int, int]] = []
        index = 0 if viable[0].mask & self._opening else 1
        while index < len(admitted):
            if index and not viable[index].starts:
                index += 1
                continue
            first, literals, step = index, 0, self.nfa.start if index else -1
            while True:
                here = viable[index]
                bit, step, literal, marks = here.moves.get(step) or here.move(step)
                for mark in marks:
                    if mark.op == Op.OPEN:
                        opened.append((index, bit))
                        continue
                    start, position = opened.pop()
                    if start < index:
                        captures.append(
                            Captured(mark.capture, start, index, self.nfa.leaves[position].listed)
                        )
                if bit < FIRST_POSITION:
                    break
                if opened and self.nfa.leaves[bit].tag == LEAD:
                    # A capture starts at the value, not at the words that lead up to it.
                    value = self.nfa.steps[self.nfa.steps[step].targets[0]].position
                    opened = [(index + 1, value) if at == index else (at, read) for at, read in opened]
                literals += literal
                index += 1
            yield first, index, literals
