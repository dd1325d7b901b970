"""A trained intent model, ready to answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from rulefuse.artifacts import Files
    from rulefuse.inference.runtime import Runtime
    from rulefuse.patterns import Scan
    from rulefuse.text.tokenizer import Token


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    tokens: list[Token]
    scan: Scan | None = None
    digest: str | None = None


@dataclass(frozen=True, slots=True)
class Prediction:
    logits: NDArray[np.float32]
    familiarity: float


class IntentModel:
    labels: tuple[str, ...]
    hint_weight: float
    nbytes: int

    @classmethod
    def load(cls, files: Files, runtime: Runtime) -> IntentModel:
        raise NotImplementedError

    def quick(self, message: Message) -> Prediction | None:
        raise NotImplementedError

    def predict(self, messages: Sequence[Message]) -> list[Prediction]:
        raise NotImplementedError

    def weigh(self, message: Message, label: str) -> list[float]:
        raise NotImplementedError
