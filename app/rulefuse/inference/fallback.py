"""When the model's best guess is not good enough to be the answer."""

from typing import Literal

Refusal = Literal["unfamiliar", "ambiguous"]

# Both scale with the threshold, so that one setting moves every kind of refusal the same way.
_LEAST_CONFIDENCE = 0.4
_LEAST_LEAD = 0.1


def refusal(confidence: float, runner_up: float, familiarity: float, threshold: float) -> Refusal | None:
    """A threshold of 0 never refuses; a higher one refuses all that a lower one does."""
    if familiarity < threshold:
        return "unfamiliar"
    if confidence < _LEAST_CONFIDENCE * threshold or confidence - runner_up < _LEAST_LEAD * threshold:
        return "ambiguous"
    return None
