"""The conversation's prior: how much likelier each intent is after these intents than the model assumes.

A sequence model gives each intent's probability as the next turn. By Bayes' rule, that takes the place of the
frequency that the intent model learnt from its examples. `sequences/prior.py` fits it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np

from rulefuse.data.artifacts import Files
from rulefuse.inference.model.arrays import Floats, Integers, from_npz, softmax
from rulefuse.inference.model.window import Window
from rulefuse.inference.runtime.onnx import Runtime, Session

PRIOR, PRIOR_GRAPH = "prior.npz", "prior.onnx"

# The part `tune` of benchmarks/conversations.py shows what each of these three is worth.
# The intent model's probabilities are sharper than the sequence model's, which this power makes up for.
WEIGHT = 1.2
# No intent's odds fall further, however unheard of it is at this point of a conversation.
FLOOR = 0.02
# A message that gets this confidence alone is left as it is.
CLEAR_TOPIC = 0.8

_CACHED_HISTORIES = 1024


@dataclass(frozen=True)
class Prior:
    """`factors` takes the last `context` intents, and has one for each of the labels that were trained."""

    context: int
    factors: Callable[[tuple[str | None, ...]], Floats]
    nbytes: int

    @classmethod
    def load(cls, files: Files, outputs: Sequence[str]) -> Self | None:
        """The stored arrays go by the model's `outputs`, which a rename may give other names, or the same."""
        if PRIOR not in files:
            return None
        stored = from_npz(files[PRIOR])
        places = {name: place for place, name in enumerate(dict.fromkeys(outputs))}
        owners = np.array([places[name] for name in outputs])
        window = Window([outputs[output] for output in stored["known"]], stored["context"])
        assumed = np.bincount(owners, stored["assumed"], len(places)).astype(np.float32)
        # So small a graph is quicker on the CPU.
        session = Runtime().open(files[PRIOR_GRAPH])
        factors = partial(_factors, session, window, places, owners[stored["known"]], assumed)
        nbytes = len(files[PRIOR_GRAPH]) + _CACHED_HISTORIES * (4 * len(places) + 400)
        return cls(window.context, lru_cache(_CACHED_HISTORIES)(factors), nbytes)


def _factors(
    session: Session,
    window: Window,
    places: dict[str, int],
    known: Integers,
    assumed: Floats,
    history: tuple[str | None, ...],
) -> Floats:
    tokens = [intent or "" for intent in history]
    following = softmax(session.run(None, {"ids": np.array([window.encode(tokens)])})[0][0])
    expected = assumed.copy()
    expected[known] = 0
    np.add.at(expected, known, following[: len(known)])
    # An intent that no conversation held keeps its odds, and gains where late fusion expects a repeat.
    for token, repeat in zip(reversed(tokens), following[: len(known) - 1 : -1].tolist(), strict=False):
        if repeat and token in places:
            expected[places[token]] += repeat
    factors: Floats = ((expected / assumed + FLOOR) ** WEIGHT).astype(np.float32)
    return factors
