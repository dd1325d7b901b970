"""Finds the examples that a message repeats word for word.

A network generalises, and may smooth over one odd example: often the very one that an author added to correct
an answer. Examples are kept as sorted 64-bit hashes, each with its label.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np

from rulefuse.inference.model.arrays import Integers
from rulefuse.text.accents import plain_spellings

OUT_OF_SCOPE = -1
IDLE = -2
"""Small talk that the project lacks. It is refused too, but is no example."""


class ExactMatch:
    def __init__(self, table: Integers) -> None:
        """Its rows are the keys, in order, and their labels."""
        self.table = table
        self._keys, self._labels = table

    def labels_of(self, words: Sequence[str]) -> list[int]:
        key, keys = key_of(words), self._keys
        first = last = keys.searchsorted(key)
        while last < len(keys) and keys[last] == key:
            last += 1
        labels: list[int] = self._labels[first:last].tolist()
        return labels


def index_examples(
    examples: Iterable[tuple[Sequence[str], int]], idle: Iterable[Sequence[str]] = ()
) -> Integers:
    labels = _labels_by_key((words, IDLE) for words in idle) | _labels_by_key(examples)
    rows = sorted((key, label) for key, found in labels.items() for label in found)
    return np.array(rows, np.int64).reshape(-1, 2).T.copy()


def _labels_by_key(examples: Iterable[tuple[Sequence[str], int]]) -> dict[int, set[int]]:
    """Each is filed without its accents too, unless that is how another is written."""
    written: dict[int, set[int]] = {}
    plain: dict[int, set[int]] = {}
    for words, label in examples:
        written.setdefault(key_of(words), set()).add(label)
        if not all(map(str.isascii, words)):
            for spelling in zip(*map(plain_spellings, words), strict=True):
                plain.setdefault(key_of(spelling), set()).add(label)
    return plain | written


def key_of(words: Sequence[str]) -> int:
    return int.from_bytes(blake2b(" ".join(words).encode(), digest_size=8).digest(), signed=True)
