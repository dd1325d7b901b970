"""Batches, the loss and the optimiser's loop."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from rulefuse.inference.model.encoder import padded
from rulefuse.inference.model.features import Sentence, embed
from rulefuse.inference.model.lexicon import Lexicon
from rulefuse.training.data.corpus import Sample
from rulefuse.training.networks.intents import NONE_LEVEL, SCALE, CosineNetwork, Network
from rulefuse.training.optimiser import AdamW

BATCH = 32

_HEAD_RATE = 3e-3
_WARM_UP = 0.1
_SORTED_BATCHES = 3
_READ_BATCH = 64

Inputs = tuple[Tensor, Tensor, Tensor | None]


@dataclass(frozen=True)
class SideTask:
    """A second head on a network's word states, which `optimise` trains together with the intent."""

    head: nn.Module
    loss: Callable[[], Tensor]
    steps: int


@dataclass(frozen=True)
class Learner:
    """A network, with what it takes to feed it."""

    network: Network
    lexicon: Lexicon
    device: torch.device
    side: SideTask | None = None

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
        logits, _ = self.network.encode(*self.inputs(sentences))
        return with_none(logits) if isinstance(self.network, CosineNetwork) else logits

    def scores(self, sentences: Sequence[Sentence]) -> Tensor:
        """Raw logits. With thousands of labels these are large, so ask only for a few thousand sentences."""
        with self.mixed_precision():
            return self._in_batches(lambda *inputs: self.network.encode(*inputs)[:1], sentences)[0]

    def embeddings(self, sentences: Sequence[Sentence]) -> Tensor:
        with self.mixed_precision():
            return self._in_batches(lambda *inputs: self.network.encode(*inputs)[1:], sentences)[0]

    def judge(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        """Raw logits, and the log odds that each sentence is in scope."""

        def run(*inputs: Any) -> tuple[Tensor, Tensor]:
            with self.mixed_precision():
                logits, embedding = self.network.encode(*inputs)
            return logits, self.network.odds(logits, embedding)

        logits, odds = self._in_batches(run, sentences)
        return logits, odds

    def serve(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        """Calibrated logits and familiarity, in full precision."""
        logits, familiarity, _ = self._in_batches(self.network, sentences)
        return logits, familiarity

    def mixed_precision(self) -> torch.autocast:
        """bfloat16 for an encoder, where the hardware has it; emulated, it is slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, native and self.network.unit == "pieces")

    @torch.no_grad()
    def _in_batches(self, run: Callable[..., Any], sentences: Sequence[Sentence]) -> list[Tensor]:
        self.network.eval()
        order = sorted(range(len(sentences)), key=lambda i: len(sentences[i].words))
        results = [
            run(*self.inputs([sentences[i] for i in order[start : start + _READ_BATCH]]))
            for start in range(0, len(order), _READ_BATCH)
        ]
        back = torch.tensor(order).argsort()
        return [torch.cat(parts)[back] for parts in zip(*results, strict=True)]


def optimise(learner: Learner, loss: Callable[[], Tensor], steps: int, rate: float) -> Iterator[int]:
    """Takes one step for each number that it yields. Only pretrained weights need a gentle `rate`."""
    network = learner.network
    groups: dict[bool, list[Tensor]] = {True: [], False: []}
    for name, parameter in network.named_parameters():
        groups[network.unit == "words" or name.startswith("transformer")].append(parameter)
    side = learner.side
    groups[False] += side.head.parameters() if side else ()
    optimisers = [(AdamW(groups[True]), rate), (AdamW(groups[False]), _HEAD_RATE)]
    # Each task takes its own number of steps, spread evenly over those of the longer.
    tasks = [(loss, steps), *([(side.loss, side.steps)] if side else [])]
    total = max(count for _, count in tasks)
    for tick in range(total):
        network.train()
        for task, count in tasks:
            if (tick + 1) * count // total > tick * count // total:
                with learner.mixed_precision():
                    value = task()
                value.backward()  # type: ignore[no-untyped-call]
        share = min((tick + 1) / (_WARM_UP * total + 1), (total - tick) / ((1 - _WARM_UP) * total))
        for optimiser, peak in optimisers:
            optimiser.step(share * peak)
        yield from range(tick * steps // total, (tick + 1) * steps // total)


def batches(samples: Iterator[Sample], network: Network, rng: random.Random) -> Iterator[list[Sample]]:
    """A BLSTM pays for padding, so its batches are of like lengths."""
    count = _SORTED_BATCHES if network.unit == "words" else 1
    while True:
        pool = sorted(islice(samples, count * BATCH), key=lambda sample: len(sample.sentence.words))
        yield from (pool[i * BATCH : (i + 1) * BATCH] for i in rng.sample(range(count), count))


def with_none(logits: Tensor) -> Tensor:
    """Adds a last label, out of scope, with a fixed score that a known message has to beat."""
    return torch.nn.functional.pad(logits, (0, 1), value=SCALE * NONE_LEVEL)


def sample_loss(logits: Tensor, samples: Sequence[Sample], margin: float) -> Tensor:
    """The negative log of the probability of any of each sample's labels, which start `margin` behind."""
    pairs = [(i, label) for i, sample in enumerate(samples) for label in sample.labels or (-1,)]
    right = torch.zeros_like(logits, dtype=torch.bool)
    right[tuple(torch.tensor(pairs).T)] = True
    return -(logits - margin * right).log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1).mean()
