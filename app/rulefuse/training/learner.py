"""Batches, the loss and the optimiser's loop."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor, nn

from rulefuse.inference.model.encoder import padded
from rulefuse.inference.model.features import Sentence, embed
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.training.data.corpus import Sample
from rulefuse.training.networks.intents import Network
from rulefuse.training.optimiser import AdamW

BATCH = 32
HEAD_RATE = 3e-3

_WARM_UP = 0.1
_SORTED_BATCHES = 3
_READ_BATCH = 64

Inputs = tuple[Tensor, Tensor, Tensor | None]


@dataclass(frozen=True)
class Task:
    """A loss to lower for so many steps, and the module that it trains."""

    module: nn.Module
    loss: Callable[[], Tensor]
    steps: int


@dataclass(frozen=True)
class Learner:
    """A network, with what it takes to feed it."""

    network: Network
    lexicon: Lexicon
    device: torch.device

    def inputs(self, sentences: Sequence[Sentence]) -> Inputs:
        network = self.network
        embedded = [embed(self.lexicon, network.unit, sentence) for sentence in sentences]
        vectors = torch.from_numpy(padded([rows for rows, _ in embedded])).to(self.device)
        lengths = torch.tensor([len(rows) for rows, _ in embedded], device=self.device)
        tagged = [
            (i * vectors.shape[1] + position, rule)
            for i, (_, tags) in enumerate(embedded)
            for rule, first, last in tags
            for position in range(first, last)
        ]
        if network.tags is not None and tagged:
            positions, rules = torch.tensor(tagged, device=self.device).T
            vectors = vectors.flatten(0, 1).index_add(0, positions, network.tags(rules)).view_as(vectors)
        if network.states is None:
            return vectors, lengths, None
        visited = [(i, state) for i, sentence in enumerate(sentences) for state in sentence.states]
        owners, states = torch.tensor(visited, dtype=torch.long, device=self.device).view(-1, 2).T
        rows = network.states(states)
        return vectors, lengths, rows.new_zeros(len(sentences), rows.shape[1]).index_add(0, owners, rows)

    def logits(self, sentences: Sequence[Sentence]) -> Tensor:
        """For a training step."""
        with self.mixed_precision():
            return self.network.logits(self.network(*self.inputs(sentences)))

    def embeddings(self, sentences: Sequence[Sentence]) -> Tensor:
        with self.mixed_precision():
            return self.exact_embeddings(sentences)

    @torch.no_grad()
    def exact_embeddings(self, sentences: Sequence[Sentence]) -> Tensor:
        self.network.eval()
        order = sorted(range(len(sentences)), key=lambda i: len(sentences[i].words))
        chunks = (order[start : start + _READ_BATCH] for start in range(0, len(order), _READ_BATCH))
        rows = torch.cat([self.network(*self.inputs([sentences[i] for i in chunk])) for chunk in chunks])
        return rows[torch.tensor(order).argsort()]

    def mixed_precision(self) -> torch.autocast:
        """bfloat16 for an encoder, where the hardware has it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, native and self.network.unit == "pieces")


def optimise(tasks: Sequence[Task], rate: float) -> Iterator[float]:
    """Yields the share done after each step. `rate` is for a pretrained transformer, or all of a network
    without one. Each task takes its own number of steps, spread evenly over those of the longest."""
    named = [pair for task in tasks for pair in task.module.named_parameters()]
    gentle = [parameter for name, parameter in named if name.startswith("transformer")]
    others = [parameter for name, parameter in named if not name.startswith("transformer")]
    optimisers = [(AdamW(gentle), rate), (AdamW(others), HEAD_RATE if gentle else rate)]
    total = max(task.steps for task in tasks)
    for tick in range(total):
        for task in tasks:
            task.module.train()
            if (tick + 1) * task.steps // total > tick * task.steps // total:
                task.loss().backward()  # type: ignore[no-untyped-call]
        share = min((tick + 1) / (_WARM_UP * total + 1), (total - tick) / ((1 - _WARM_UP) * total))
        for optimiser, peak in optimisers:
            optimiser.step(share * peak)
        yield (tick + 1) / total


def batches(samples: Iterator[Sample], network: Network, rng: random.Random) -> Iterator[list[Sample]]:
    """A BLSTM pays for padding, so its batches are of like lengths."""
    count = _SORTED_BATCHES if network.unit == "words" else 1
    while True:
        pool = sorted(islice(samples, count * BATCH), key=lambda sample: len(sample.sentence.words))
        yield from (pool[i * BATCH : (i + 1) * BATCH] for i in rng.sample(range(count), count))


def sample_loss(logits: Tensor, samples: Sequence[Sample], margin: float) -> Tensor:
    """The negative log of the probability of any of each sample's labels, which start `margin` behind."""
    pairs = [(i, label) for i, sample in enumerate(samples) for label in sample.labels or (-1,)]
    right = torch.zeros_like(logits, dtype=torch.bool)
    right[tuple(torch.tensor(pairs).T)] = True
    return -(logits - margin * right).log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1).mean()
