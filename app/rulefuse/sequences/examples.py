"""Cuts sequences into windows and targets, and holds some out for validation."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rulefuse.inference.model.window import PAD, Window
from rulefuse.sequences.spec import SequenceSpec

Ids = NDArray[np.int64]

_MAX_PIECE = 500
_MIN_PIECES = 10
_MAX_WEIGHT = 8


@dataclass(frozen=True)
class Examples:
    """A target is an output column. Equal examples share a row, whose weight is their number."""

    ids: Ids
    targets: Ids
    weights: NDArray[np.float32]

    @classmethod
    def merge(cls, table: Ids) -> Self:
        rows, counts = np.unique(table, axis=0, return_counts=True)
        # One very heavy row would drown its batch, so it is spread over several.
        copies = -(-counts // _MAX_WEIGHT)
        rows, weights = np.repeat(rows, copies, axis=0), np.repeat(counts / copies, copies)
        return cls(rows[:, :-1], rows[:, -1], weights.astype(np.float32))

    @property
    def count(self) -> int:
        return round(float(self.weights.sum(dtype=np.float64)))


def tabulate(spec: SequenceSpec, window: Window, labels: Sequence[str]) -> tuple[Ids, NDArray[np.bool_]]:
    """A row for each example, its window and then its target; and which rows are held out."""
    rng = random.Random(spec.seed)
    if spec.task == "classify":
        columns = {label: column for column, label in enumerate(labels)}
        pairs = zip(spec.sequences, spec.labels or (), strict=True)
        table = np.array([[*window.encode(tokens), columns[label]] for tokens, label in pairs], np.int64)
        by_label = defaultdict(list)
        for row, column in enumerate(table[:, -1].tolist()):
            by_label[column].append(range(row, row + 1))
        strata: Iterable[list[range]] = by_label.values()
    else:
        table = _continuations(spec.sequences, window)
        strata = [_pieces([len(tokens) - 1 for tokens in spec.sequences])]

    held = np.zeros(len(table), np.bool_)
    for pieces in strata:
        wanted = max(1, round(len(pieces) * spec.validation_share))
        for piece in rng.sample(pieces, min(wanted, len(pieces) - 1)):
            held[piece.start : piece.stop] = True
    return table, held


def _continuations(sequences: Sequence[Sequence[str]], window: Window) -> Ids:
    """Every token but a sequence's first is a target, with only the tokens before it in its window."""
    stream: list[int] = []
    starts: list[int] = []
    for tokens in sequences:
        starts += range(len(stream), len(stream) + len(tokens) - 1)
        stream += [PAD] * (window.context - 1) + [window.ids[token] for token in tokens]
    table = np.lib.stride_tricks.sliding_window_view(np.array(stream, np.int64), window.context + 1)[starts]
    table[:, -1] -= 1
    return table


def _pieces(lengths: Sequence[int]) -> list[range]:
    """The rows of each sequence, a long one in parts. Neighbouring windows overlap, so they stay together."""
    size = min(_MAX_PIECE, -(-sum(lengths) // _MIN_PIECES))
    pieces, start = [], 0
    for length in lengths:
        pieces += [range(at, min(at + size, start + length)) for at in range(start, start + length, size)]
        start += length
    return pieces
