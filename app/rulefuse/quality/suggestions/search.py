"""Finds the texts that a candidate matches, in a few passes over one array of all their words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from rulefuse.quality.suggestions.candidates import END, START, Candidate, Ints, distinct


class Search:
    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        words = chain.from_iterable((START, *text, END) for text in texts)
        self._words = np.fromiter(map(self._numbers.__getitem__, words), np.int32)
        self._owner = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])

    def texts(self, candidate: Candidate) -> Ints:
        """Their numbers, in order."""
        starts = np.flatnonzero(self._words == self._numbers[candidate.left[0]])
        starts = self._followed_by(starts, 0, candidate.left)
        gaps = range(candidate.gap + 1)
        found = [self._followed_by(starts, len(candidate.left) + gap, candidate.right) for gap in gaps]
        return distinct(self._owner[np.concatenate(found)])

    def _followed_by(self, starts: Ints, distance: int, phrase: Sequence[str]) -> Ints:
        for offset, word in enumerate(phrase, distance):
            starts = starts[starts + offset < len(self._words)]
            at = starts + offset
            starts = starts[
                (self._words[at] == self._numbers[word]) & (self._owner[at] == self._owner[starts])
            ]
        return starts
