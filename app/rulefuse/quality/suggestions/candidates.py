"""Finds every short pattern that is common in one intent and rare in the others.

The patterns are phrases, and pairs of phrases with a gap; `^` and `$` count as words. All the texts lie
in one array, so that each shape of pattern costs one sort of the words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

UNLABELLED = -1
START, END = "<start>", "<end>"  # no token can be spelt so

MIN_RIGHT = 3
MIN_PRECISION = 0.95
_LONGEST_PHRASE = 4
_LONGEST_BESIDE_GAP = 2
_GAPS = (2, 5)
_MOST_OF_A_SHAPE = 15_000  # long texts made from one template would otherwise give millions


@dataclass(frozen=True, slots=True)
class Candidate:
    """`left`, or with a gap, `left .{0,gap} right`. `texts` are the numbers of those that it matches."""

    label: int
    left: tuple[str, ...]
    gap: int
    right: tuple[str, ...]
    texts: Ints


def find_candidates(texts: Sequence[Sequence[str]], labels: Ints) -> Iterator[Candidate]:
    """Simpler shapes come first."""
    words = [word for text in texts for word in (START, *text, END)]
    owner = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    phrases = _number_phrases(words, owner)

    def spell(place: int, length: int) -> tuple[str, ...]:
        return tuple(words[place : place + length])

    for length, phrase in phrases.items():
        at = np.flatnonzero(phrase >= 0)
        for place, label, found in _precise(phrase[at], owner[at], labels):
            yield Candidate(label, spell(place, length), 0, (), found)
    sides = range(1, _LONGEST_BESIDE_GAP + 1)
    for left, right, gap in product(sides, sides, _GAPS):
        keys, owners = [], []
        for distance in range(left, left + gap + 1):
            first, second = phrases[left][:-distance], phrases[right][distance:]
            at = np.flatnonzero((first >= 0) & (second >= 0) & (owner[:-distance] == owner[distance:]))
            keys.append(first[at] * len(words) + second[at])
            owners.append(owner[at])
        for key, label, found in _precise(np.concatenate(keys), np.concatenate(owners), labels):
            start, end = divmod(key, len(words))
            yield Candidate(label, spell(start, left), gap, spell(end, right), found)


def _number_phrases(words: list[str], owner: Ints) -> dict[int, Ints]:
    """For each length and place: where the phrase that starts there is first seen, or -1 if it is rare."""
    first_seen: dict[str, int] = {}
    word = np.array([first_seen.setdefault(word, place) for place, word in enumerate(words)], np.int64)
    phrases: dict[int, Ints] = {}
    at, shorter = np.arange(len(words)), word
    for length in range(1, _LONGEST_PHRASE + 1):
        at = at[at + length <= len(words)]
        at = at[owner[at] == owner[at + length - 1]]
        keys = shorter[at] * len(words) + word[at + length - 1]
        _, first, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        phrases[length] = shorter = np.full(len(words), -1, np.int64)
        common = counts[which] >= MIN_RIGHT
        shorter[at[common]] = at[first[which[common]]]
        at = at[common]
    return phrases


def _precise(keys: Ints, owners: Ints, labels: Ints) -> Iterator[tuple[int, int, Ints]]:
    """The keys that point at one label, each with that label and the texts that hold the key."""
    keys, owners = np.divmod(np.unique(keys * len(labels) + owners), len(labels))
    distinct, starts, which = np.unique(keys, return_index=True, return_inverse=True)
    ends = np.append(starts[1:], len(keys))
    labelled = labels[owners] != UNLABELLED
    totals = np.bincount(which[labelled], minlength=len(distinct))
    width = int(labels.max()) + 1
    pairs, right = np.unique(which[labelled] * width + labels[owners[labelled]], return_counts=True)
    index, label = np.divmod(pairs, width)
    keep = np.flatnonzero((right >= MIN_RIGHT) & (right >= MIN_PRECISION * totals[index]))
    keep = np.sort(keep[np.argsort(-right[keep], kind="stable")[:_MOST_OF_A_SHAPE]])
    for place, winner in zip(index[keep].tolist(), label[keep].tolist(), strict=True):
        yield int(distinct[place]), winner, owners[starts[place] : ends[place]]
