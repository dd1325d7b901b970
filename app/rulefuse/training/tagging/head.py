"""The tagger's own layers: a small BLSTM over the words' states or vectors, and their features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulefuse.entities.features import FeatureSpace
from rulefuse.entities.schema import Schema
from rulefuse.entities.tags import PLACES
from rulefuse.training.networks.intents import padded_blstm

WIDTH = 128
_STATE_DROPOUT, _DROPOUT = 0.2, 0.3
_FEATURE_SPREAD = 0.2
# What a match, a value seen before and an expectation first add to their own entity's tags.
_FIRST_TRUST = 1.5


class TaggerHead(nn.Module):
    """With few examples of each entity, what all of them share must be learnt once.

    So a tag's weights are the sum of those of its place, name, role and group; and how far a match of an
    entity speaks for that same entity is one gate for all.
    """

    parts: Tensor
    own: Tensor

    def __init__(self, state_width: int, spread: float, schema: Schema, space: FeatureSpace) -> None:
        super().__init__()
        self.spread = spread
        self.tag_count = 1 + len(PLACES) * len(schema.slots)
        self.narrow = nn.Linear(state_width, WIDTH)
        self.features = nn.Parameter(torch.randn(space.width, WIDTH) * _FEATURE_SPREAD)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.register_buffer("parts", _parts(schema))
        self.weights = nn.Parameter(torch.randn(3 * WIDTH, len(self.parts)) * 0.01)
        self.biases = nn.Parameter(torch.zeros(len(self.parts)))
        tags = [(slot.name, place) for slot in schema.slots for place in PLACES]
        own = [(space.captured[n] + place, space.seen[n] + place, space.expected[n]) for n, place in tags]
        self.register_buffer("own", torch.tensor(own).T.contiguous())
        self.trust = nn.Linear(3 * WIDTH, len(self.own))
        nn.init.constant_(self.trust.bias, _FIRST_TRUST)

    def forward(
        self, states: Tensor, features: Tensor, prior: Tensor, lengths: Tensor | None = None
    ) -> Tensor:
        """Each word's log probabilities. `lengths` is None where no sentence is padded."""
        states = functional.dropout(states / self.spread, _STATE_DROPOUT, self.training)
        words = self.narrow(states) + features @ self.features
        words = functional.dropout(words, _DROPOUT, self.training)
        hidden = self.lstm(words)[0] if lengths is None else padded_blstm(self.lstm, words, lengths)
        hidden = torch.cat([functional.dropout(hidden, _DROPOUT, self.training), words.tanh()], 2)
        direct = (self.trust(hidden)[:, :, None] @ features[:, :, self.own]).flatten(2)
        logits = hidden @ (self.weights @ self.parts) + self.biases @ self.parts
        return (logits + functional.pad(direct, (1, 0)) + prior).log_softmax(2)


def _parts(schema: Schema) -> Tensor:
    """A row for each part, and a column for each tag, with a one where the tag has the part."""
    tags: list[Sequence[object]] = [["outside"]]
    for slot in schema.slots:
        named = [(field, value) for field, value in zip(slot._fields, slot, strict=True) if value is not None]
        tags += [[(slot, place), place, *named] for place in PLACES]
    rows = {part: row for row, part in enumerate(dict.fromkeys(part for tag in tags for part in tag))}
    matrix = torch.zeros(len(rows), len(tags))
    for column, tag in enumerate(tags):
        matrix[[rows[part] for part in tag], column] = 1
    return matrix
