"""How likely a message is to be in scope, from where its embedding lies.

The log odds are linear in three cosines of the message and two measures of the project. The cosines fold into
one vector for each example, so serving pays a dot product for each of the winning intent's few anchors.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

# Each intent keeps this many examples at most, and fewer where that would make more than the total.
_ANCHORS_A_LABEL, _ANCHORS = 24, 3_000
# Counts as one more intent, so that a bot of one or two has a mean cosine to the others too.
_USUAL_OTHER = 0.15
# The weights were fitted on few bots with more intents, and on none with closer examples.
_MOST_LABELS, _MOST_COHESION = 60, 0.65


@dataclass(frozen=True)
class Weights:
    """What each measure adds to the log odds."""

    # The cosines to the winning intent's centre, to its nearest example, and on average to the other centres:
    # what is near all of them has only the project's topic.
    centre: float
    example: float
    others: float
    # The mean cosine between examples of one intent, before training: a tight project's messages lie closer.
    cohesion: float
    # The logarithm of the number of intents: among many, no message can lie very close to one alone.
    labels: float
    bias: float


class Familiarity(nn.Module):
    anchors: Tensor

    def __init__(self, weights: Weights, labels: int, cohesion: float) -> None:
        super().__init__()
        self.register_buffer("anchors", torch.empty(0))
        self._weights = weights
        self.cut = -(
            weights.bias
            + weights.others * _USUAL_OTHER / labels
            + weights.cohesion * min(cohesion, _MOST_COHESION)
            + weights.labels * math.log(min(labels, _MOST_LABELS))
        )

    def anchor(self, centres: Tensor, examples: Tensor, labels: list[int]) -> None:
        """All are unit vectors. A label keeps the first of its examples, and its centre if it has none."""
        weights, count = self._weights, len(centres)
        rows: list[list[int]] = [[] for _ in range(count)]
        for row, label in enumerate(labels):
            rows[label].append(count + row)
        most = min(max(map(len, rows)), _ANCHORS_A_LABEL, max(_ANCHORS // count, 1))
        chosen = [((own or [label]) * most)[:most] for label, own in enumerate(rows)]
        nearest = torch.cat([centres, examples])[torch.tensor(chosen, device=centres.device)]
        shared = weights.centre * centres + weights.others * (centres.sum(0) - centres) / count
        self.anchors = shared[:, None] + weights.example * nearest

    def forward(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """The log odds."""
        anchors = self.anchors.index_select(0, logits.argmax(1))
        return (anchors @ embedding[:, :, None]).amax((1, 2)) - self.cut
