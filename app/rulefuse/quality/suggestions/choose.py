"""Picks, one after another, the candidate that covers most of what is still uncovered (greedy set cover)."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from rulefuse.quality.suggestions.candidates import END, START, UNLABELLED, Candidate, Ints, find_candidates

OUT_OF_SCOPE = 0

# In new examples. It is high because a rule answers with full confidence.
_WRONG_COST = 18
_MIN_GAIN = 2
_MIN_RIGHT_IF_COMMON = 40
_MIN_EXPECTED_PRECISION = 0.9


def choose(
    texts: Sequence[Sequence[str]], labels: Ints, is_covered: Callable[[int], bool], common: set[str]
) -> Iterator[Candidate]:
    """`is_covered` runs the project's rules, so it is asked only about the texts of likely candidates."""
    uncovered, asked = np.zeros(len(texts), bool), np.zeros(len(texts), bool)
    words_by_label: defaultdict[int, list[str]] = defaultdict(list)
    for text, label in zip(texts, labels.tolist(), strict=True):
        if label != UNLABELLED:
            words_by_label[label] += set(text)
    counts = {label: Counter(words) for label, words in words_by_label.items()}
    totals = Counter(chain.from_iterable(words_by_label.values()))
    messages = int(np.count_nonzero(labels == UNLABELLED))
    message_weight = min(1, (len(labels) - messages) / max(messages, 1))

    def gain(candidate: Candidate) -> float:
        fresh = candidate.texts[~asked[candidate.texts]]
        asked[fresh], uncovered[fresh] = True, [not is_covered(text) for text in fresh.tolist()]
        found, new = labels[candidate.texts], uncovered[candidate.texts]
        is_right, is_message = found == candidate.label, found == UNLABELLED
        right = np.count_nonzero(is_right)
        wrong = len(found) - right - np.count_nonzero(is_message)
        # Of very many candidates, some are precise by luck. Those seldom hold a word that is typical
        # of the intent, so an imagined match is added, as precise as the most typical word.
        words = {*candidate.left, *candidate.right} - {START, END}
        typical = max((counts[candidate.label][w] / (totals[w] + 1) for w in words), default=0)
        if not words or right + typical < _MIN_EXPECTED_PRECISION * (right + wrong + 1):
            return 0
        # In a small bot, "where" may happen to occur in one intent alone.
        if words <= common and right < _MIN_RIGHT_IF_COMMON:
            return 0
        # Messages count for no more than the examples that vouch for the pattern.
        vouched = min(message_weight * np.count_nonzero(is_message & new), right)
        return float(np.count_nonzero(is_right & new) + vouched - _WRONG_COST * wrong)

    # A gain only falls as more is covered, so an old one is a bound and few need working out again.
    unseen = (
        (-float(len(c.texts)), c.order, c) for c in find_candidates(texts, labels) if c.label != OUT_OF_SCOPE
    )
    queue = list(islice(unseen, 1))
    newest = queue[:]
    while queue:
        bound, order, candidate = entry = heapq.heappop(queue)
        # The queue always holds the best of those that were never worked out.
        if newest and entry is newest[0] and (newest := list(islice(unseen, 1))):
            heapq.heappush(queue, newest[0])
        if (now := gain(candidate)) < _MIN_GAIN:
            continue
        if now < -bound:
            heapq.heappush(queue, (-now, order, candidate))
        else:
            uncovered[candidate.texts] = False
            yield candidate
