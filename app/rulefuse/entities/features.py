"""What the tagger knows of each word besides its meaning. Training and serving both go through here.

The intent's network reads folded words, so case and punctuation come in here, with the matches of rules,
lists and built-in values. They are named by entity, not by rule, so an edited list counts at once.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rulefuse.entities.schema import Schema
from rulefuse.entities.tags import PLACES, places
from rulefuse.text import Token

# A model's inputs are numbered by these three, so each may only grow, and with a new bundle format.
_SHAPES = (
    "lower",
    "title",
    "upper",
    "initial",
    "mixed",
    "1",
    "2",
    "3",
    "4",
    "digits",
    "decimal",
    "code",
    "sign",
)
_GAPS = ("edge", "space", "none", "-", ".", ",", "?", '"', "(", ")", "other")
_KINDS = (
    "number",
    "ordinal",
    "percent",
    "money",
    "date",
    "time",
    "datetime",
    "duration",
    "email",
    "url",
    "phone",
)
_LIKE = str.maketrans("!;:“”„«»'‘’[]،؟，。？", '?,,""""""""(),?,.?')

T = TypeVar("T")
Match = tuple[str, int, int]
"""A name, and the span of words that it was found at."""


class Evidence(NamedTuple):
    captured: Sequence[Match]
    seen: Sequence[Match]
    built_in: Sequence[Match]
    label: int | None
    expect: Collection[str]


class Features(NamedTuple):
    """The ones of a matrix with a row for each word: by flat index, and the columns that are all ones."""

    words: int
    cells: list[int]
    columns: list[int]


class FeatureSpace:
    def __init__(self, schema: Schema) -> None:
        column = count()

        def block(size: int) -> int:
            return min(islice(column, size))

        self._shape, self._before, self._after = block(len(_SHAPES)), block(len(_GAPS)), block(len(_GAPS))
        self._uncased, self._no_intent, self._plain_intent = next(column), next(column), next(column)
        self._any_captured, self._any_seen, self._any_expected = block(4), block(4), next(column)
        self._built_in = {kind: block(len(PLACES)) for kind in _KINDS}
        self.captured = {name: block(len(PLACES)) for name in schema.names}
        self.seen = {name: block(len(PLACES)) for name in schema.names}
        self.expected = {name: next(column) for name in schema.names}
        self._labels = [next(column) if slots else self._plain_intent for slots in schema.by_label]
        self.width = next(column)

    def read(self, text: str, tokens: Sequence[Token], evidence: Evidence) -> Features:
        width, cells = self.width, list[int]()
        before = _gap(text[: tokens[0].start], True)
        for i, (_, start, end) in enumerate(tokens):
            final = i + 1 == len(tokens)
            after = _gap(text[end : end + 3] if final else text[end : tokens[i + 1].start], final)
            row = i * width
            cells += (
                row + self._shape + _shape(text[start:end]),
                row + self._before + before,
                row + self._after + after,
            )
            before = after
        for matches, own, shared in (
            (evidence.captured, self.captured, self._any_captured),
            (evidence.seen, self.seen, self._any_seen),
            (evidence.built_in, self._built_in, None),
        ):
            for name, first, last in matches:
                if name in own and last <= len(tokens):
                    for i, place in enumerate(places(last - first), first):
                        cells.append(i * width + own[name] + place)
                        if shared is not None:
                            cells.append(i * width + shared + place)
        columns = [self.expected[name] for name in evidence.expect if name in self.expected]
        if columns:
            columns.append(self._any_expected)
        columns.append(self._no_intent if evidence.label is None else self._labels[evidence.label])
        if text[1:].islower() or text.isupper():
            columns.append(self._uncased)
        return Features(len(tokens), cells, columns)

    def fill(self, matrix: NDArray[np.float32], features: Features) -> None:
        """`matrix` holds zeros, and may have more rows than there are words."""
        matrix.put(features.cells, 1)
        for column in features.columns:
            matrix[: features.words, column] = 1


def over_words(tokens: Sequence[Token], found: Iterable[tuple[T, int, int]]) -> list[tuple[T, int, int]]:
    """From spans of characters to the words that each touches."""
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    spans = ((name, bisect_right(ends, start), bisect_left(starts, end)) for name, start, end in found)
    return [span for span in spans if span[1] < span[2]]


@lru_cache(4096)
def _shape(word: str) -> int:
    if word.isdecimal():
        shape = str(len(word)) if len(word) < 5 else "digits"
    elif any(map(str.isdecimal, word)):
        shape = "code" if any(map(str.isalpha, word)) else "decimal"
    elif not word[0].isalpha():
        shape = "sign"
    elif word.isupper():
        shape = "upper" if len(word) > 1 else "initial"
    elif word[0].isupper():
        shape = "title"
    else:
        shape = "lower" if word == word.lower() else "mixed"
    return _SHAPES.index(shape)


@lru_cache(512)
def _gap(between: str, at_edge: bool) -> int:
    signs = between.strip().translate(_LIKE)
    if not signs:
        return _GAPS.index("edge" if at_edge else "space" if between else "none")
    return _GAPS.index(signs[0] if signs[0] in _GAPS else "other")
