"""The network: a feed-forward or recurrent layer, a dense layer, and the comparisons fused in.

early  the DR units of each position go in beside its token
mid    the DR_p units join the first layer's output
late   as mid, and the DR_p units alone also shift the output towards the tokens of the context
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, softplus

from rulefuse.inference.model.window import PAD
from rulefuse.sequences.relations import DrN, dr_p, first_places, flat_dr_p
from rulefuse.sequences.spec import SequenceSpec

_EMBEDDING = 48
_DROPOUT = 0.1
_SHIFT = 3.0
# Its exponential is exactly 0, and unlike infinity it survives a multiplication by 0.
_NEVER = -1e4
_RECURRENT = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class SequenceNetwork(nn.Module):
    """Maps rows of `Window` ids to logits. `known` is the size of the vocabulary."""

    def __init__(self, spec: SequenceSpec, known: int, outputs: int) -> None:
        super().__init__()
        self.known, self.context, self.fusion = known, spec.chosen_context, spec.chosen_fusion
        # A context of one token has no pair to compare.
        early = self.fusion == "early" and self.context > 1
        self.early_dr_p = early and spec.units == "dr_p"
        self.dr_n = DrN(known, self.context, _EMBEDDING) if early and spec.units == "dr_n" else None
        self.embedding = nn.Embedding(known + 2, _EMBEDDING)

        width = _EMBEDDING + (self.context - 1 if self.early_dr_p else _EMBEDDING if self.dr_n else 0)
        self.first: nn.Module = (
            nn.Sequential(nn.Flatten(), nn.Linear(self.context * width, spec.hidden), nn.Tanh())
            if spec.chosen_network == "ffnn"
            else _LastState(_RECURRENT[spec.chosen_network](width, spec.hidden, batch_first=True))
        )
        self.dropout = nn.Dropout(_DROPOUT)
        relations = self.context * (self.context + 1) // 2 if self.fusion in ("mid", "late") else 0
        self.second = nn.Sequential(nn.Linear(spec.hidden + relations, spec.hidden), nn.ReLU())
        self.output = nn.Linear(spec.hidden, outputs)
        self.late = _LateFusion(self.context, relations, spec.hidden) if self.fusion == "late" else None

    def losses(self, ids: Tensor, targets: Tensor) -> Tensor:
        losses = cross_entropy(self(ids), targets, reduction="none")
        return losses + self.late.losses(ids, targets) if self.late else losses

    def token_weights(self) -> list[Tensor]:
        """What tells one known token from another, going in and, beside late fusion, coming out."""
        layers = [self.embedding, self.dr_n, self.output if self.late else None]
        return [weight for layer in layers if layer for weight in layer.parameters()]

    def forward(self, ids: Tensor) -> Tensor:
        inputs = [self.embedding(ids.clamp(max=self.known + 1))]
        if self.early_dr_p:
            inputs.append(dr_p(ids, self.context))
        if self.dr_n:
            inputs.append(self.dr_n(ids))
        hidden = self.dropout(self.first(torch.cat(inputs, dim=2)))
        if self.fusion in ("mid", "late"):
            relations = flat_dr_p(ids, self.context)
            hidden = torch.cat([hidden, relations], dim=1)
        hidden = self.second(hidden)
        logits: Tensor = self.output(hidden)
        if self.late:
            logits = self.late(ids, relations, hidden, logits)
        return logits


class _LastState(nn.Module):
    def __init__(self, recurrent: nn.RNNBase) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, inputs: Tensor) -> Tensor:
        # A copy of the network holds its weights apart, and cuDNN wants them in one block.
        self.recurrent.flatten_parameters()
        states: Tensor = self.recurrent(inputs)[0]
        return states[:, -1]


class _LateFusion(nn.Module):
    """Estimates from the relations alone which positions the next token repeats, and raises their tokens.

    An estimate q divides a token's odds by (1 - q) ** _SHIFT: no change if it is never repeated, and more
    than any habit of the main network resists if it always is. The output gains a column a position, which
    is live only where an unseen token first stands.
    """

    def __init__(self, context: int, relations: int, hidden: int) -> None:
        super().__init__()
        self.context = context
        self.repeats = nn.Sequential(nn.Linear(relations, hidden), nn.ReLU(), nn.Linear(hidden, context))
        self.unseen = nn.Linear(hidden, 1)

    def forward(self, ids: Tensor, relations: Tensor, hidden: Tensor, logits: Tensor) -> Tensor:
        places = torch.arange(self.context, device=ids.device)
        live = ids == logits.shape[1] + 1 + places
        logits = torch.cat([logits, torch.where(live, self.unseen(hidden), _NEVER)], dim=1)
        # Positions that hold one token estimate the same event, so only the first counts.
        first = (first_places(ids) == places) & (ids != PAD)
        return logits.scatter_add(
            1, (ids - 1).clamp(min=0), _SHIFT * softplus(self.repeats(relations)) * first
        )

    def losses(self, ids: Tensor, targets: Tensor) -> Tensor:
        """The estimates against the paper's DR_p out units. Only this loss ever compares with the target."""
        repeated = (ids == targets[:, None] + 1).float()
        estimates = self.repeats(flat_dr_p(ids, self.context))
        return binary_cross_entropy_with_logits(estimates, repeated, reduction="none").mean(dim=1)
