"""Runs /.../ patterns on words, with RE2, whose time is linear whatever the pattern."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import re2

NO_HITS: frozenset[str] = frozenset()
_SET_SIZE = 500


def _options() -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.never_capture = True
    options.log_errors = False
    options.max_mem = 32 * 2**20
    return options


@lru_cache(maxsize=512)
def compiled(pattern: str) -> Any:
    return re2.compile(pattern, _options())


@lru_cache(maxsize=256)
def _compiled_set(patterns: tuple[str, ...]) -> Any:
    together = re2.Set.FullMatchSet(_options())
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return together


class Matcher:
    """Tells which of many regexes a word matches, in one pass for each few hundred."""

    def __init__(self, regexes: Iterable[tuple[str, str]]) -> None:
        """Takes the `exact` and `coarse` form of each."""
        pairs = sorted(set(regexes))
        groups = [pairs[first : first + _SET_SIZE] for first in range(0, len(pairs), _SET_SIZE)]
        self._groups = [(group, _compiled_set(tuple(coarse for _, coarse in group))) for group in groups]

    def hits(self, word: str) -> frozenset[str]:
        """The `exact` form of each regex that matches."""
        found = [group[index] for group, together in self._groups for index in together.Match(word) or ()]
        if not word.isascii():
            found = [pair for pair in found if pair[0] == pair[1] or compiled(pair[0]).fullmatch(word)]
        return frozenset(exact for exact, _ in found) if found else NO_HITS
