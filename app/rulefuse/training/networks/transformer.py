"""The BERT family's forward pass, with no work spent on padding.

Messages are short and uneven, so about half of a padded batch is padding. Here the dense layers, which are
nearly all of the cost, see only the real positions, packed end to end; attention alone spreads them out
again. The same holds in the exported graph. Tests compare each family with the transformers library.

The markers around a message, such as [CLS] and [SEP], are a sixth of its positions, and are much the same in
every message. After `fix_markers`, the words attend to their mean keys and values, and they are not computed.
"""

import math
from contextlib import ExitStack
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulefuse.errors import TrainingError
from rulefuse.inference.model.features import MAX_WORDS
from rulefuse.training.networks.pretrained import ENGLISH, Pretrained


class _Family(NamedTuple):
    """Where a family keeps a layer's query, key, value, output, norm, widening, narrowing and second norm."""

    layer: str
    parts: tuple[str, ...]
    first_position: int = 0


_FEED = ("intermediate.dense", "output.dense", "output.LayerNorm")
_BERT = (*(f"attention.{part}" for part in ("self.query", "self.key", "self.value")),)
_BERT += ("attention.output.dense", "attention.output.LayerNorm", *_FEED)
_MPNET = (*(f"attention.attn.{part}" for part in "qkvo"), "attention.LayerNorm", *_FEED)
_DISTIL = (*(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),)
_DISTIL += ("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm")
_FAMILIES = {
    "bert": _Family("encoder.layer", _BERT),
    "roberta": _Family("encoder.layer", _BERT, 2),
    "xlm-roberta": _Family("encoder.layer", _BERT, 2),
    "camembert": _Family("encoder.layer", _BERT, 2),
    "mpnet": _Family("encoder.layer", _MPNET, 2),
    "distilbert": _Family("transformer.layer", _DISTIL),
}
# Of 256: the usual tenth.
_DROPPED = 26
# oneDNN compiles a kernel for each shape that it meets, and keeps it.
_ROWS_STEP = 32


class Transformer(nn.Module):
    """Maps the input vectors of padded sentences to one vector each, pooled as the encoder was trained."""

    positions: Tensor
    bias: Tensor | None
    markers: Tensor
    """For each layer, the query, key and value of a fixed first marker and of a fixed last one."""
    surplus: Tensor
    """What the fixed markers add to the sum of a message's states, beyond as many average words."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        config, weights = pretrained.config, pretrained.weights
        family = _FAMILIES.get(config.get("model_type", ""))
        if (
            family is None
            or config.get("hidden_act", config.get("activation", "gelu")) != "gelu"
            or config.get("position_embedding_type", "absolute") != "absolute"
        ):
            raise TrainingError(
                f"This encoder cannot be fine-tuned: it must be one of {', '.join(_FAMILIES)}, with GELU and "
                f"absolute positions. Choose another, such as {ENGLISH}."
            )
        eps = config.get("layer_norm_eps", 1e-12)
        self.first_only = pretrained.pooling == "cls"
        self.heads: int = config.get("num_attention_heads") or config["n_heads"]
        depth = config.get("num_hidden_layers") or config["n_layers"]
        positions = weights["embeddings.position_embeddings.weight"][family.first_position :][:MAX_WORDS]
        if (types := weights.get("embeddings.token_type_embeddings.weight")) is not None:
            positions = positions + types[0]
        self.register_buffer("positions", positions.clone())
        buckets = weights.get("encoder.relative_attention_bias.weight")
        self.register_buffer("bias", None if buckets is None else _relative_bias(buckets))
        self.norm = _norm(weights, "embeddings.LayerNorm", eps)
        self.layers = nn.ModuleList(
            _Layer(weights, [f"{family.layer}.{i}.{part}" for part in family.parts], self.heads, eps)
            for i in range(depth)
        )
        # The last layers of a sentence encoder make all words alike, and are left to the intent.
        self.tapped = (max(depth // 3, 1), max(2 * depth // 3, 1))
        self.fixed = False, False
        self.register_buffer("markers", torch.zeros(depth, 2, 3 * positions.shape[1]))
        self.register_buffer("surplus", torch.zeros(positions.shape[1]))

    @torch.no_grad()
    def fix_markers(self, vectors: Tensor, lengths: Tensor, first: bool, last: bool) -> None:
        """At their mean in these sentences. `first` and `last` say which ends have a marker."""
        if self.first_only:  # It needs its first marker, and the last is not worth the error.
            return
        fixed = first, last
        ends = torch.stack([lengths.cumsum(0) - lengths, lengths.cumsum(0) - 1], 1)
        seen: list[Tensor] = []
        watched = [*(layer.get_submodule("project") for layer in self.layers), self.layers[-1]]
        with ExitStack() as hooks:
            for module in watched:
                hooks.enter_context(module.register_forward_hook(lambda _, __, rows: seen.append(rows[ends])))
            pooled, _ = self.eval()(vectors, lengths)
        self.fixed, self.markers = fixed, torch.stack(seen[:-1]).mean(1)
        theirs = seen[-1][:, list(fixed)].sum(1)
        words = (pooled * lengths[:, None] - theirs) / (lengths[:, None] - sum(fixed)).clamp(min=1)
        self.surplus = (theirs - sum(fixed) * words).mean(0)

    def forward(self, vectors: Tensor, lengths: Tensor, states_only: bool = False) -> tuple[Tensor, Tensor]:
        """The pooled vectors, and each position's states for a tagger, which need only the first layers."""
        longest = vectors.shape[1]
        places, (first, last) = torch.arange(longest, device=vectors.device), map(int, self.fixed)
        real = places < lengths[:, None]
        # A text of no pieces still needs a row.
        own = (places >= first) & (places < (lengths[:, None] - last).clamp(min=first + 1))
        slots = own.flatten().nonzero()[:, 0]
        # A position without a row has the nearest of its own sentence.
        grid = own.flatten().long().cumsum(0).view_as(own) - (places >= first).long()
        if not torch.jit.is_tracing():  # type: ignore[no-untyped-call, attr-defined]
            slots = functional.pad(slots, (0, -len(slots) % _ROWS_STEP))
        bias = torch.where(real, 0.0, -1e9)[:, None, None, :]
        if self.bias is not None:
            bias = bias + self.bias[:, :longest, :longest]
        # onnxruntime adds arrays of one shape much faster than it broadcasts over short rows.
        bias = bias.expand(-1, self.heads, longest, -1)
        packed = functional.embedding(slots, (vectors + self.positions[:longest]).flatten(0, 1))
        packed = _dropout(self.norm(packed), self.training)
        outputs, routes = [packed], self._routes(torch.where(own, grid + 2, places.clamp(max=1)), slots)
        for i, layer in enumerate(self.layers[: self.tapped[-1]] if states_only else self.layers):
            packed = layer(packed, self.markers[i], *routes, bias)
            outputs.append(packed)
        states = functional.embedding(grid, torch.cat([outputs[i] for i in self.tapped], 1))
        if self.first_only:
            return functional.embedding(grid[:, 0], packed), states
        with torch.autocast(packed.device.type, enabled=False):
            words = ((own / own.sum(1, keepdim=True))[:, None] @ functional.embedding(grid, packed))[:, 0]
        return words + self.surplus / lengths[:, None], states

    def _routes(self, grid: Tensor, slots: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
        """Where each head finds its queries, keys and values among the markers and rows, and the way back.

        Looking them up puts them in attention's order at once, which would else take four transposes a layer.
        """
        longest, heads = grid.shape[1], torch.arange(self.heads, device=grid.device)
        queries = grid[:, None] * (3 * self.heads) + heads[:, None]
        firsts = slots + (slots - slots % longest) * (self.heads - 1)
        return (queries, queries + self.heads, queries + 2 * self.heads), firsts[:, None] + heads * longest


class _Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], names: list[str], heads: int, eps: float) -> None:
        super().__init__()
        self.heads = heads
        self.project = _linear(weights, *names[:3])
        self.merge = _linear(weights, names[3])
        self.first_norm = _norm(weights, names[4], eps)
        self.widen = _linear(weights, names[5])
        self.narrow = _linear(weights, names[6])
        self.second_norm = _norm(weights, names[7], eps)

    def forward(
        self, packed: Tensor, markers: Tensor, there: tuple[Tensor, ...], back: Tensor, bias: Tensor
    ) -> Tensor:
        size = self.merge.in_features // self.heads
        projected = torch.cat([markers, self.project(packed)]).view(-1, size)
        query, key, value = (functional.embedding(rows, projected).float() for rows in there)
        with torch.autocast(packed.device.type, enabled=False):
            mixed = (query @ key.transpose(2, 3) * size**-0.5 + bias).softmax(-1) @ value
        attended = functional.embedding(back, mixed.view(-1, size)).flatten(1)
        packed = self.first_norm(packed + _dropout(self.merge(attended), self.training))
        fed = self.narrow(functional.gelu(self.widen(packed)))
        result: Tensor = self.second_norm(packed + _dropout(fed, self.training))
        return result


def _dropout(rows: Tensor, training: bool) -> Tensor:
    """Draws a byte for each value. torch's own draws a double, which on a CPU is a tenth of a step."""
    if not training:
        return rows
    bits = rows.new_empty(-(-rows.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    kept = bits.view(torch.uint8)[: rows.numel()].view_as(rows) >= _DROPPED
    return rows * kept.to(rows.dtype) / (1 - _DROPPED / 256)


def _linear(weights: dict[str, Tensor], *names: str) -> nn.Linear:
    weight, bias = (torch.cat([weights[f"{name}.{kind}"] for name in names]) for kind in ("weight", "bias"))
    linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = nn.Parameter(weight), nn.Parameter(bias)
    return linear


def _norm(weights: dict[str, Tensor], name: str, eps: float) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights[f"{name}.weight"]), eps)
    norm.load_state_dict({kind: weights[f"{name}.{kind}"] for kind in ("weight", "bias")})
    return norm


def _relative_bias(buckets: Tensor) -> Tensor:
    """MPNet's bias by distance: 16 buckets each way, exact below 8 and logarithmic up to 128."""
    ahead = torch.arange(MAX_WORDS) - torch.arange(MAX_WORDS)[:, None]
    distance = ahead.abs()
    far = (8 + (torch.log(distance.clamp(min=8) / 8) / math.log(16) * 8).long()).clamp(max=15)
    return buckets[(ahead > 0) * 16 + torch.where(distance < 8, distance, far)].permute(2, 0, 1).contiguous()
