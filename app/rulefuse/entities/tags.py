"""The tagger's output: BIOES tags, and the spans that they decode to.

Tag 0 is "outside". Each slot then has four: the beginning, inside and end of a value, and a single word.
No transition is learnt, so where each word's best tag makes a valid sequence that is the Viterbi path too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

PLACES = BEGIN, INSIDE, END, SINGLE = range(4)
OUTSIDE = 0


class Slot(NamedTuple):
    """What a value is annotated as."""

    name: str
    role: str | None = None
    group: str | None = None


class Span(NamedTuple):
    """Words `first` to `last`, last excluded, fill the slot of this number."""

    slot: int
    first: int
    last: int


def places(length: int) -> list[int]:
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


def encode(spans: Sequence[Span], length: int) -> list[int]:
    tags = [OUTSIDE] * length
    for slot, first, last in spans:
        tags[first:last] = [1 + len(PLACES) * slot + place for place in places(last - first)]
    return tags


def decode(scores: NDArray[np.float32]) -> tuple[list[Span], list[float]]:
    """From a row of log probabilities for each word: the likeliest spans, and each word's score in them."""
    tags = scores.argmax(1).tolist()
    spans = _spans(tags)
    if spans is None:
        spans = _viterbi(scores)
        tags = encode(spans, len(scores))
    return spans, [scores.item(i, tag) for i, tag in enumerate(tags)]


def is_sure(scores: NDArray[np.float32], least: float) -> bool:
    """Is each word's best tag this probable, and do those tags fit together?"""
    return scores.max(1).min() >= math.log(least) and _spans(scores.argmax(1).tolist()) is not None


def _spans(tags: list[int]) -> list[Span] | None:
    """None if the tags are no valid sequence."""
    spans = []
    opened, first = None, 0
    for i, tag in enumerate(tags):
        slot, place = divmod(tag - 1, len(PLACES))
        if opened != (slot if tag and place in (INSIDE, END) else None):
            return None
        if tag and opened is None:
            first = i
        opened = slot if tag and place in (BEGIN, INSIDE) else None
        if tag and opened is None:
            spans.append(Span(slot, first, i + 1))
    return spans if opened is None else None


def _viterbi(scores: NDArray[np.float32]) -> list[Span]:
    begin, inside, end, single = (scores[:, 1 + place :: len(PLACES)] for place in PLACES)
    singles = single.argmax(1).tolist()
    # The best score so far with no value open, and with a value of each slot open since `firsts`.
    closed = 0.0
    opened = np.full(begin.shape[1], -np.inf, np.float32)
    firsts = np.zeros(begin.shape[1], np.int64)
    endings: list[Span | None] = []
    for i, alone in enumerate(singles):
        ended = opened + end[i]
        slot = int(ended.argmax())
        options: list[tuple[float, Span | None]] = [
            (closed + scores.item(i, OUTSIDE), None),
            (closed + single.item(i, alone), Span(alone, i, i + 1)),
            (ended.item(slot), Span(slot, firsts.item(slot), i + 1)),
        ]
        fresh, longer = begin[i] + closed, opened + inside[i]
        firsts[fresh > longer] = i
        opened = np.maximum(fresh, longer)
        closed, ending = max(options, key=lambda option: option[0])
        endings.append(ending)
    spans, last = [], len(scores)
    while last:
        if span := endings[last - 1]:
            spans.append(span)
        last = span.first if span else last - 1
    return spans[::-1]
