"""Finds every short pattern that is common in one intent and rare in the others.

The patterns are phrases, and pairs of phrases with a gap; `^` and `$` count as words. All the texts lie
in one array, so that each shape of pattern costs one sort of the words.
"""

import heapq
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
    """`left`, or with a gap, `left .{0,gap} right`. `texts` are the numbers of those that it matches.

    A simpler shape has a lower `order`.
    """

    label: int
    left: tuple[str, ...]
    gap: int
    right: tuple[str, ...]
    texts: Ints
    order: tuple[int, int]


def find_candidates(texts: Sequence[Sequence[str]], labels: Ints) -> Iterator[Candidate]:
    """Those that match the most texts come first. Each is made only when it is asked for."""
    words = [word for text in texts for word in (START, *text, END)]
    owner = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
    phrases = _number_phrases(words, owner)

    def spell(place: int, length: int) -> tuple[str, ...]:
        return tuple(words[place : place + length])

    def of_shape(
        shape: int, left: int, gap: int, right: int, keys: Ints, owners: Ints
    ) -> Iterator[Candidate]:
        for key, label, found in _precise(keys, owners, labels):
            start, end = divmod(key, len(words))
            yield Candidate(label, spell(start, left), gap, spell(end, right), found, (shape, key))

    shapes: list[Iterator[Candidate]] = []
    for length, phrase in phrases.items():
        at = np.flatnonzero(phrase >= 0)
        shapes.append(of_shape(len(shapes), length, 0, 0, phrase[at] * len(words), owner[at]))
    sides = range(1, _LONGEST_BESIDE_GAP + 1)
    for left, right, gap in product(sides, sides, _GAPS):
        keys, owners = [], []
        for distance in range(left, left + gap + 1):
            first, second = phrases[left][:-distance], phrases[right][distance:]
            at = np.flatnonzero((first >= 0) & (second >= 0) & (owner[:-distance] == owner[distance:]))
            keys.append(first[at] * len(words) + second[at])
            owners.append(owner[at])
        shapes.append(of_shape(len(shapes), left, gap, right, np.concatenate(keys), np.concatenate(owners)))
    return heapq.merge(*shapes, key=lambda candidate: -len(candidate.texts))


def distinct(numbers: Ints) -> Ints:
    """In order. `np.unique` hashes instead of sorting, which takes many times as long here."""
    numbers = np.sort(numbers)
    return numbers[np.flatnonzero(np.diff(numbers, prepend=-1))]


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
    """The keys that point at one label, the commonest first, each with that label and its texts."""
    shift = len(labels).bit_length()
    pairs = distinct(keys << shift | owners)
    keys, owners = pairs >> shift, pairs & ((1 << shift) - 1)
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    sizes = np.diff(starts, append=len(keys))
    counted = np.repeat(sizes >= MIN_RIGHT, sizes) & (labels[owners] != UNLABELLED)
    which = np.repeat(np.arange(len(starts)), sizes)[counted]
    totals = np.bincount(which, minlength=len(starts))
    width = int(labels.max()) + 1
    votes, right = np.unique(which * width + labels[owners[counted]], return_counts=True)
    keep = np.flatnonzero(right >= MIN_RIGHT)
    keep = keep[right[keep] >= MIN_PRECISION * totals[votes[keep] // width]]
    keep = np.sort(keep[np.argsort(-right[keep], kind="stable")[:_MOST_OF_A_SHAPE]])
    index, label = np.divmod(votes[keep], width)
    for place in np.argsort(-sizes[index], kind="stable"):
        start = starts[index[place]]
        yield int(keys[start]), int(label[place]), owners[start : start + sizes[index[place]]]
