"""Finds the examples that a message repeats word for word.

A network generalises, and may smooth over one odd example: often the very one that an author added to correct
an answer. Examples are kept as sorted 64-bit hashes, each with its label.
"""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike

from rulefuse.inference.model.arrays import Integers
from rulefuse.text.accents import plain_spellings

OUT_OF_SCOPE = -1
IDLE = -2
"""Small talk that the project lacks. It is refused too, but is no example."""

Keys = tuple[int, ...]
"""Of some words as they are written, and then as they may be typed without accents. No words have none."""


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

    def sharing(self, names: Sequence[str]) -> dict[str, frozenset[str]]:
        """For each intent with an example in common with others, those others. `names` are the labels'."""
        keys, labels = self.table[:, self._labels >= 0]
        shared = np.isin(keys, keys[1:][keys[1:] == keys[:-1]])
        owners: dict[int, set[str]] = defaultdict(set)
        for key, label in zip(keys[shared].tolist(), labels[shared].tolist(), strict=True):
            owners[key].add(names[label])
        found: dict[str, set[str]] = defaultdict(set)
        for group in set(map(frozenset, owners.values())):
            for name in group:
                found[name] |= group
        return {name: frozenset(group - {name}) for name, group in found.items()}

    @property
    def idle(self) -> Integers:
        keys: Integers = self._keys[self._labels == IDLE]
        return keys


def index_examples(keys: Sequence[Keys], labels: ArrayLike, idle: ArrayLike = ()) -> Integers:
    """An example's own spelling goes before another's without accents, and both before `idle` keys."""
    labels, idle = np.asarray(labels, np.int64), np.asarray(idle, np.int64)
    plain = [(key, labels[row]) for row, own in enumerate(keys) if len(own) > 1 for key in own[1:]]
    table = np.array([[own[0] for own in keys], labels], np.int64)
    for more in np.array(plain, np.int64).reshape(-1, 2).T, np.array([idle, np.full_like(idle, IDLE)]):
        table = np.hstack([table, more[:, ~np.isin(more[0], table[0])]])
    table = table[:, np.lexsort(table[::-1])]
    return np.ascontiguousarray(table[:, np.diff(table, prepend=0).any(0)])


def keys_of(words: Sequence[str]) -> Keys:
    spellings = () if all(map(str.isascii, words)) else zip(*map(plain_spellings, words), strict=True)
    return (key_of(words), *map(key_of, spellings)) if words else ()


def key_of(words: Sequence[str]) -> int:
    return int.from_bytes(blake2b(" ".join(words).encode(), digest_size=8).digest(), signed=True)
