"""Runs all the `after:` rules over a conversation's intents at once.

Their DFAs lie in one flat table, and a vector holds the state of each. So a turn costs one addition and one
look-up in NumPy, however many rules there are.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from rulefuse.patterns.matching.automaton import Compiled
from rulefuse.patterns.syntax.after import NO_INTENT
from rulefuse.patterns.syntax.rule import Rule

# At the most rules that a project may have, the cached vectors take 20 MB.
_CACHED_INTENTS = 256


class FollowUps:
    """`intents` are those with `after:` lines."""

    def __init__(self, rules: Iterable[tuple[Rule, Compiled]]) -> None:
        owners: dict[Compiled, set[str]] = defaultdict(set)
        for rule, compiled in rules:
            if rule.mode == "after" and rule.intent:
                owners[compiled].add(rule.intent)
        self._owners = list(owners.values())
        self.intents = frozenset[str]().union(*self._owners)
        # A state is the place of its row in the table. A row ends with whether its state accepts.
        starts: list[int] = []
        widths: list[int] = []
        table: list[int] = []
        classes: dict[str, dict[int, int]] = defaultdict(dict)
        for number, compiled in enumerate(owners):
            dfa, literals = compiled.automaton.dfa, compiled.automaton.alphabet.literals
            start, width = len(table), max(literals.values(), default=0) + 1
            for state, entry in enumerate(dfa.entries):
                targets = [state] * width if entry is None else dfa.targets(entry)
                table += [*(start + target * (width + 1) for target in targets), dfa.accepting[state]]
            starts.append(start)
            widths.append(width)
            for word, symbol in literals.items():
                classes[word][number] = symbol
        self._starts, self._widths, self._table = (np.array(a, np.intp) for a in (starts, widths, table))
        self._classes = lru_cache(_CACHED_INTENTS)(partial(_vector, dict(classes), len(starts)))

    def invited(self, history: Sequence[str | None]) -> frozenset[str]:
        """The intents of which some `after:` line matches up to the end of the history."""
        if not self.intents:
            return self.intents
        states, step = self._starts, self._table.take
        for intent in history:
            states = step(states + self._classes(intent or NO_INTENT))
        matching = step(states + self._widths).nonzero()[0].tolist()
        return frozenset[str]().union(*map(self._owners.__getitem__, matching))


def _vector(classes: dict[str, dict[int, int]], rules: int, word: str) -> NDArray[np.int32]:
    """The word's class in each rule."""
    vector = np.zeros(rules, np.int32)
    own = classes.get(word, {})
    vector[list(own)] = list(own.values())
    return vector
