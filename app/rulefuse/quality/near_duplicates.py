"""Groups texts that are nearly the same, in linear time.

Texts are compared by their runs of three characters, which survive a typo. MinHash finds the pairs that are
worth comparing, and misses hardly any.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rulefuse.text.tokenizer import words

# The Jaccard similarity at which a text joins a group's first.
SIMILAR = 0.65
_COMPARED_CHARS = 300
# Two texts that are just SIMILAR agree in all the hashes of about six bands.
_BANDS, _HASHES = 24, 3
# Of all their hashes, two such texts share more than this, but for one pair in 200.
_LEAST_SHARED = 0.5
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FACTORS = np.random.RandomState(0).randint(2**32, size=_BANDS * _HASHES, dtype=np.uint32) | 1


def near_duplicates(texts: Sequence[str], language: str) -> list[list[int]]:
    """The indexes of each group, in order. All numbers count as the same."""
    lines = [_line(text, language) for text in texts]

    @cache
    def runs(index: int) -> set[str]:
        line = lines[index]
        return {line[i : i + 3] for i in range(len(line) - 2)}

    firsts = list(range(len(lines)))
    for later, earlier in _likely_pairs(lines):
        if firsts[later] == later:
            own, other = runs(later), runs(firsts[earlier])
            shared = len(own & other)
            if shared >= SIMILAR * (len(own) + len(other) - shared):
                firsts[later] = firsts[earlier]
    groups = defaultdict(list)
    for index, first in enumerate(firsts):
        groups[first].append(index)
    return list(groups.values())


def _line(text: str, language: str) -> str:
    joined = " ".join(["0" if word[0].isdigit() else word for word in words(text, language)])
    return f" {joined[:_COMPARED_CHARS]}  "


def _likely_pairs(lines: Sequence[str]) -> list[tuple[int, int]]:
    """Each line in turn, with the last before it that has the same hashes in a band, the likeliest first."""
    if not lines:
        return []
    hashes, found = _min_hashes(lines), []
    for keys in hashes.reshape(len(lines), _BANDS, _HASHES).sum(2).T:
        order = keys.argsort(kind="stable")
        same = keys[order[1:]] == keys[order[:-1]]
        found.append(order[1:][same] * len(lines) + order[:-1][same])
    later, earlier = np.divmod(np.unique(np.concatenate(found)), len(lines))
    shared = (hashes[later] == hashes[earlier]).mean(1)
    order = np.lexsort([-shared, later])
    order = order[shared[order] >= _LEAST_SHARED]
    return list(zip(later[order].tolist(), earlier[order].tolist(), strict=True))


def _min_hashes(lines: Sequence[str]) -> NDArray[np.uint32]:
    """For each line and each hash function, the least hash of its runs."""
    codes = np.frombuffer("".join([*lines, " "]).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    mixed = (codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:]) * _MIXER
    runs = ((mixed ^ mixed >> 32) * _MIXER >> 32).astype(np.uint32)
    ends = np.cumsum([len(line) for line in lines])
    # Every second stretch is of the runs that reach from one line into the next.
    stretches = np.column_stack([np.append(0, ends[:-1]), ends - 2]).ravel()
    return np.column_stack([np.minimum.reduceat(runs * factor, stretches)[::2] for factor in _FACTORS])
