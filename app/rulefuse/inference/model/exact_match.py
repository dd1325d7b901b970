"""A message that is word for word an example gets that example's intent.

A network generalises, and may smooth over one odd example: often the very one that an author added to mend
an answer. Examples are kept as 64-bit hashes, which take 16 bytes each with their label.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from rulefuse.inference.model.arrays import from_npy, to_npy
from rulefuse.inference.model.encoder import Prediction
from rulefuse.text.accents import plain_spellings

OUT_OF_SCOPE = -1
# Refused too, but no example of the project's.
_IDLE = -2
# An example of several intents.
_CONTESTED = -3

# A lead of 3 in logits is a confidence of 95% against one rival.
_LEAD = 3.0


class ExactMatch:
    def __init__(self, data: bytes) -> None:
        self._keys, self._labels = from_npy(data)
        self.nbytes = len(data)

    def label_of(self, words: Sequence[str]) -> int | None:
        """If the words are an example. It is negative unless they are of one intent."""
        label = self._find(words)
        return None if label == _IDLE else label

    def _find(self, words: Sequence[str]) -> int | None:
        key = _key(words)
        place = self._keys.searchsorted(key)
        return int(self._labels[place]) if place < len(self._keys) and self._keys[place] == key else None

    def correct(self, words: Sequence[str], prediction: Prediction) -> Prediction:
        if (label := self._find(words)) is None or label == _CONTESTED:
            return prediction
        if label in (OUT_OF_SCOPE, _IDLE):
            return replace(prediction, familiarity=0.0)
        logits = prediction.logits.copy()
        rivals = np.logaddexp.reduce(np.delete(logits, label), initial=-np.inf)
        logits[label] = max(logits[label], rivals + _LEAD)
        return replace(prediction, logits=logits, familiarity=1.0)


def index_examples(
    examples: Iterable[tuple[Sequence[str], int]], idle: Iterable[Sequence[str]] = ()
) -> bytes:
    """Words that are an example of two intents are left to the network. `idle` messages ask for nothing."""
    labels = _labels_by_key((words, _IDLE) for words in idle) | _labels_by_key(examples)
    rows = sorted((key, found.pop() if len(found) == 1 else _CONTESTED) for key, found in labels.items())
    return to_npy(np.array(rows, np.int64).reshape(-1, 2).T.copy())


def _labels_by_key(examples: Iterable[tuple[Sequence[str], int]]) -> dict[int, set[int]]:
    """Each is filed without its accents too, unless that is how another is written."""
    written: dict[int, set[int]] = {}
    plain: dict[int, set[int]] = {}
    for words, label in examples:
        written.setdefault(_key(words), set()).add(label)
        if not all(map(str.isascii, words)):
            for spelling in zip(*map(plain_spellings, words), strict=True):
                plain.setdefault(_key(spelling), set()).add(label)
    return plain | written


def _key(words: Sequence[str]) -> int:
    return int.from_bytes(blake2b(" ".join(words).encode(), digest_size=8).digest(), signed=True)
