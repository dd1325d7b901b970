"""Arrays as the bytes of a `.npy` file, never pickled."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def to_npy(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def from_npy(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def softmax(logits: Floats) -> Floats:
    # On a few dozen numbers, `max` and `sum` spend most of their time in Python wrappers.
    shares: Floats = np.exp(logits - logits[logits.argmax()])
    shares /= np.add.reduce(shares)
    return shares
