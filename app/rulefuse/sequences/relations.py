"""The comparison units of Relation Based Patterns (Kopparti 2020), computed from ids.

On one-hot tokens, a pair's DR_n units |x - y| are 1 at the two tokens if these differ and 0 elsewhere, and
their sum, the DR_p unit, is 2 or 0. Both follow from comparing ids, so no tensor here is as large as
pairs times vocabulary.
"""

import torch
from torch import Tensor, nn

from rulefuse.inference.model.window import PAD


def first_places(ids: Tensor) -> Tensor:
    """For each position, the first position that holds the same token."""
    return (ids[:, :, None] == ids[:, None, :]).int().argmax(dim=2)


def earlier(ids: Tensor, context: int) -> Tensor:
    """[batch, position, k]: the id that stands k + 1 places before that position."""
    places = torch.arange(context, device=ids.device)
    back = places[:, None] - places[None, 1:]
    return torch.where(back >= 0, ids[:, back.clamp(min=0)], PAD)


def dr_p(ids: Tensor, context: int) -> Tensor:
    """[batch, position, k]: 2 - DR_p of that position and the one k + 1 before it; 0 beside padding.

    The next layer can undo the flip, but learns faster from units that rest at 0, and most pairs differ.
    """
    return 2.0 * ((ids[:, :, None] == earlier(ids, context)) & (ids[:, :, None] != PAD)).float()


def flat_dr_p(ids: Tensor, context: int) -> Tensor:
    """[batch, context * (context + 1) / 2]: each pair's unit, then which positions hold a token at all."""
    pairs = [place * (context - 1) + k for place in range(context) for k in range(place)]
    units = dr_p(ids, context).flatten(1)[:, torch.tensor(pairs, dtype=torch.long, device=ids.device)]
    return torch.cat([units, (ids != PAD).float()], dim=1)


class DrN(nn.Module):
    """A linear layer over each position's DR_n units, done as two look-ups a pair.

    All unseen tokens share one row of weights, but two different ones still set their units off.
    """

    def __init__(self, known: int, context: int, width: int) -> None:
        super().__init__()
        self.unseen, self.context = known + 1, context
        self.weights = nn.Embedding((context - 1) * (known + 2), width)
        nn.init.normal_(self.weights.weight, std=0.1)

    def forward(self, ids: Tensor) -> Tensor:
        here, before = ids[:, :, None], earlier(ids, self.context)
        differ = (here != before) & (before != PAD)
        start = torch.arange(self.context - 1, device=ids.device) * (self.unseen + 1)
        one, other = (self.weights(start + side.clamp(max=self.unseen)) for side in (here, before))
        return torch.sum((one + other) * differ[..., None], dim=2)
