"""What the head learns from examples that the network has not seen: a kernel logistic regression.

The trained head's scores are a fixed offset, and a Gaussian prior pulls back to them, so a few labels do no
harm. Three more weights, which only labelled traffic moves, scale the ranking and scale and shift "none".
Traffic is picked by its scores and never by its label, so the picking does not bias this fit.

A fit costs the examples times the support vectors times the intents, for each of a few dozen steps. A message
costs a dot product for each support vector. benchmarks/learning.py measures the constants' effect.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray

from rulefuse.inference.model.arrays import Floats, Integers, log_softmax, softmax
from rulefuse.inference.model.head import Head

# The prior variance of a logit's correction, and how fast two corrections part as their cosine falls.
_VARIANCE, _FALL = 50.0, 1.75
# The prior deviations of the three weights.
_DEVIATIONS = np.array([0.15, 0.25, 1.5], np.float32)
# An author's own example is surer than a label given in passing. Those that the network has learnt only hold
# the correction in check.
_WRITTEN, _TRAINED = 5.0, 0.5
# The log probability that the intents which the network lacks start from, together.
_NEW_INTENT = -3.0
# The cosine from which an estimated embedding may be that of a paraphrase.
_NEAR = 0.5
_SUPPORT, _REFERENCES = 800, 1_000
_STEPS, _REMEMBERED_STEPS, _TOLERANCE = 40, 8, 1e-5


@dataclass(frozen=True, eq=False)
class Correction:
    support: Floats
    coefficients: Floats
    scales: Floats
    shifts: Floats
    mistakes: Floats
    """The support vectors that the trained head gets wrong."""

    def is_near_a_mistake(self, embeddings: Floats) -> NDArray[np.bool_]:
        """There the correction changes quickly, so only the encoder's own embedding will do."""
        return np.asarray((embeddings @ self.mistakes.T > _NEAR).any(1))

    def apply(self, scores: Floats, embeddings: Floats) -> Floats:
        near = _kernel(embeddings[:, : self.support.shape[1]], self.support)
        scaled: Floats = _widened(scores, len(self.scales)) * self.scales + self.shifts
        corrected: Floats = scaled + near @ self.coefficients
        return corrected


def fit_correction(
    head: Head,
    embeddings: Floats,
    labels: Integers,
    traffic: NDArray[np.bool_],
    outputs: int,
) -> Correction:
    """A label of -1 is "none"."""
    count, columns = len(labels), outputs + 1
    scores = _widened(head.scores(embeddings), columns)
    # Where there are too many, those that the trained head gets most wrong carry the correction.
    rightness = log_softmax(scores)[np.arange(count), labels]
    surprising = np.argsort(rightness, kind="stable")[:_SUPPORT]
    support = np.ascontiguousarray(embeddings[surprising, : head.width])
    mistakes = support[: np.count_nonzero(rightness < log(0.5))]
    held = np.argsort(-(head.examples[:, : head.width] @ support.T).max(1, initial=0))[:_REFERENCES]
    references = head.scores(head.examples[held])
    scores = np.concatenate([scores, _widened(references, columns)])
    # A reference's target is what the trained head makes of it, so it only resists change.
    unchanged = np.insert(softmax(references), [len(head.centres)] * (outputs - len(head.centres)), 0, 1)
    targets = np.concatenate([np.eye(columns, dtype=np.float32)[labels], unchanged])
    # A new intent's examples share their weight, or they would claim all that the references do not.
    sharing = np.where(labels >= len(head.centres), np.bincount(labels % columns)[labels % columns], 1)
    own = np.where(traffic, 1, _WRITTEN) / np.sqrt(sharing)
    weights = np.append(own, np.full(len(held), _TRAINED)).astype(np.float32)
    # With these features, the prior of every parameter is a standard normal.
    whiten = np.linalg.inv(np.linalg.cholesky(_kernel(support, support) + 0.01 * np.eye(len(support)))).T
    whiten = whiten.astype(np.float32)
    features = _kernel(np.concatenate([embeddings, head.examples[held]])[:, : head.width], support) @ whiten
    real = np.flatnonzero(traffic)

    def calibration(parameters: Floats) -> tuple[Floats, Floats]:
        ranking, scope, shift = parameters[:3] * _DEVIATIONS
        scales, shifts = np.full(columns, 1 + ranking, np.float32), np.zeros(columns, np.float32)
        scales[len(head.centres) :], shifts[-1] = 1 + scope, shift
        scales[len(head.centres) : -1] = 1
        return scales, shifts

    def loss(parameters: Floats) -> tuple[float, Floats]:
        scales, shifts = calibration(parameters)
        logits = scores + features @ parameters[3:].reshape(-1, columns)
        logits[real] += scores[real] * (scales - 1) + shifts
        logs = log_softmax(logits)
        # Below this, a float32 would be denormal, and slow to multiply.
        errors = (np.exp(np.maximum(logs, -40)) - targets) * weights[:, None]
        pulls = (errors[real] * scores[real]).sum(0)
        first = np.array([pulls[: len(head.centres)].sum(), pulls[-1], errors[real, -1].sum()]) * _DEVIATIONS
        gradient = np.concatenate([first, (features.T @ errors).ravel()]) + parameters
        return float(parameters @ parameters / 2 - weights @ (targets * logs).sum(1)), gradient

    best = _minimise(loss, np.zeros(3 + len(support) * columns, np.float32))
    return Correction(support, whiten @ best[3:].reshape(-1, columns), *calibration(best), mistakes)


def _kernel(rows: Floats, support: Floats) -> Floats:
    near: Floats = np.exp(_FALL * (rows @ support.T) + (log(_VARIANCE) - _FALL))
    return near


def _widened(scores: Floats, columns: int) -> Floats:
    """With a column for each new intent, before that of "none"."""
    if (added := columns - scores.shape[1]) == 0:
        return scores
    none = scores[:, -1:]
    return np.hstack(
        [scores[:, :-1], np.repeat(np.logaddexp(0, none) + (_NEW_INTENT - log(added)), added, 1), none]
    )


def _minimise(loss: Callable[[Floats], tuple[float, Floats]], point: Floats) -> Floats:
    """L-BFGS with backtracking, for a strongly convex loss. Serving would need SciPy for nothing else."""
    value, gradient = loss(point)
    history: list[tuple[Floats, Floats]] = []
    for _ in range(_STEPS):
        step, shares = -gradient, []
        for move, change in reversed(history):
            shares.append(move @ step / (move @ change))
            step -= shares[-1] * change
        if history:
            step *= history[-1][0] @ history[-1][1] / (history[-1][1] @ history[-1][1])
        else:
            step /= max(float(np.linalg.norm(gradient)), 1)
        for (move, change), share in zip(history, reversed(shares), strict=True):
            step += (share - change @ step / (move @ change)) * move
        while (found := loss(point + step))[0] > value + 1e-4 * (gradient @ step) and step @ step > 1e-8:
            step /= 2
        if value - found[0] <= _TOLERANCE * value:
            break
        history = [*history[1 - _REMEMBERED_STEPS :], (step, found[1] - gradient)]
        point, (value, gradient) = point + step, found
    return point
