"""Picks, one after another, the candidate that covers most of what is still uncovered (greedy set cover)."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rulefuse.quality.suggestions.candidates import END, START, UNLABELLED, Candidate, Ints, find_candidates

OUT_OF_SCOPE = 0

_WRONG_COST = 18
_MIN_GAIN = 2
_MIN_RIGHT_IF_COMMON = 40
_MIN_EXPECTED_PRECISION = 0.9


def choose(
    texts: Sequence[Sequence[str]], labels: Ints, covered: NDArray[np.bool_], common: set[str]
) -> Iterator[Candidate]:
    uncovered = ~covered
    word_counts = Counter(
        (word, key)
        for text, label in zip(texts, labels.tolist(), strict=True)
        if label != UNLABELLED
        for word in set(text)
        for key in (label, None)
    )
    messages = int(np.count_nonzero(labels == UNLABELLED))
    message_weight = min(1, (len(labels) - messages) / max(messages, 1))

    def gain(candidate: Candidate) -> float:
        found, new = labels[candidate.texts], uncovered[candidate.texts]
        is_right, is_message = found == candidate.label, found == UNLABELLED
        right = np.count_nonzero(is_right)
        wrong = len(found) - right - np.count_nonzero(is_message)
        # Of very many candidates, some are precise by luck. Those seldom hold a word that is typical
        # of the intent, so an imagined match is added, as precise as the most typical word.
        words = {*candidate.left, *candidate.right} - {START, END}
        typical = max(
            (word_counts[w, candidate.label] / (word_counts[w, None] + 1) for w in words), default=0
        )
        if not words or right + typical < _MIN_EXPECTED_PRECISION * (right + wrong + 1):
            return 0
        # In a small bot, "where" may happen to occur in one intent alone.
        if words <= common and right < _MIN_RIGHT_IF_COMMON:
            return 0
        # Messages count for no more than the examples that vouch for the pattern.
        vouched = min(message_weight * np.count_nonzero(is_message & new), right)
        return float(np.count_nonzero(is_right & new) + vouched - _WRONG_COST * wrong)

    # A gain only falls as more is covered, so an old one is a bound and few need working out again.
    queue = [
        (-float(len(candidate.texts)), order, candidate)
        for order, candidate in enumerate(find_candidates(texts, labels))
        if candidate.label != OUT_OF_SCOPE
    ]
    heapq.heapify(queue)
    while queue:
        bound, order, candidate = heapq.heappop(queue)
        if (now := gain(candidate)) < _MIN_GAIN:
            continue
        if now < -bound:
            heapq.heappush(queue, (-now, order, candidate))
        else:
            uncovered[candidate.texts] = False
            yield candidate
