"""Runs /.../ patterns on words, with RE2, whose time is linear whatever the pattern."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import re2

Forms = tuple[tuple[str, str], ...]
"""The `exact` and `coarse` form of some regexes."""

_NO_HITS: frozenset[str] = frozenset()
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


def syntax_error(pattern: str) -> str | None:
    # Adding to a set only parses; compiling can take a thousand times as long, but says what is wrong.
    with suppress(re2.error):
        re2.Set.FullMatchSet(_options()).Add(pattern)
        return None
    try:
        compiled(pattern)
    except re2.error as error:
        return str(error.args[0].decode(errors="replace"))
    return None


@lru_cache(maxsize=256)
def _sets(regexes: Forms) -> list[tuple[Forms, Any]]:
    together = re2.Set.FullMatchSet(_options())
    for _, coarse in regexes:
        together.Add(coarse)
    try:
        together.Compile()
    except re2.error:
        # Too large together; each fits alone, by the limit on its size.
        return _sets(regexes[::2]) + _sets(regexes[1::2])
    return [(regexes, together)]


class Matcher:
    """Tells which of many regexes a word matches, in one pass for each few hundred."""

    def __init__(self, regexes: Iterable[tuple[str, str]]) -> None:
        forms = tuple(sorted(set(regexes)))
        starts = range(0, len(forms), _SET_SIZE)
        self._groups = [group for start in starts for group in _sets(forms[start : start + _SET_SIZE])]

    def hits(self, word: str) -> frozenset[str]:
        """The `exact` form of each regex that matches."""
        found = [group[index] for group, together in self._groups for index in together.Match(word) or ()]
        if not word.isascii():
            found = [pair for pair in found if pair[0] == pair[1] or compiled(pair[0]).fullmatch(word)]
        return frozenset(exact for exact, _ in found) if found else _NO_HITS
