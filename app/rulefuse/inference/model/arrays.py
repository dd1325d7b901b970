"""Arrays as the bytes of a `.npy` or `.npz` file, never pickled, and the little arithmetic that all share."""

import io
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


def to_npy(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_npy(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def to_npz(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def from_npz(data: bytes) -> dict[str, Any]:
    """A number comes back as a Python number."""
    with np.load(io.BytesIO(data), allow_pickle=False) as stored:
        return {name: array if array.ndim else array.item() for name, array in stored.items()}


def softmax(logits: Floats) -> Floats:
    """Of each row. On a few dozen numbers, `max` and `sum` would spend most of their time in wrappers."""
    powers: Floats = np.exp(logits - np.maximum.reduce(logits, -1, keepdims=True))
    powers /= np.add.reduce(powers, -1, keepdims=True)
    return powers


def log_softmax(logits: Floats) -> Floats:
    shifted: Floats = logits - np.maximum.reduce(logits, -1, keepdims=True)
    shifted -= np.log(np.add.reduce(np.exp(shifted), -1, keepdims=True))
    return shifted


def unit(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.add.reduce(rows * rows, -1, keepdims=True) + np.float32(1e-24))
    return cast(Floats, rows / lengths)
