"""Fits a network to examples.

The learning rate is constant and the network that counts is a running average of the weights. That gains
what a decaying rate would without fixing the length of training in advance, so any check may be the last.
"""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rulefuse.inference.model.window import PAD
from rulefuse.sequences.examples import Examples
from rulefuse.sequences.network import SequenceNetwork
from rulefuse.sequences.relations import first_places
from rulefuse.training.optimiser import AdamW

Share = Callable[[float], None]

_BATCH = 256
_RATE = 0.01
_DECAY = 0.2
_PATIENCE = 3
_MIN_GAIN = 1e-3
_MIN_EPOCH_STEPS = 20
# Fewer validation examples than this are too noisy to stop a training in its first `BLIND_EPOCHS`.
TRUSTED = 50
BLIND_EPOCHS = 6


@dataclass(frozen=True)
class Score:
    """The loss is cross-entropy, in nats an example."""

    loss: float
    accuracy: float


@dataclass(frozen=True)
class Fitted:
    network: SequenceNetwork
    epochs: int
    validation: Score


@torch.no_grad()
def start_alike(network: SequenceNetwork, examples: Examples) -> SequenceNetwork:
    """Readies an untrained network: the fewer the examples, the more alike its tokens start."""
    network.embedding.weight *= min(1.0, examples.count / 5_000)
    return network


def fit(network: SequenceNetwork, examples: Examples, epochs: int, progress: Share) -> SequenceNetwork:
    run = _epochs(network, examples, lambda done: progress(done / epochs))
    return next(islice(run, epochs - 1, None))


def fit_until_best(
    network: SequenceNetwork, examples: Examples, validation: Examples, epochs: int, progress: Share
) -> Fitted:
    """The network as it was at its best epoch on the validation examples."""
    least = min(epochs, BLIND_EPOCHS) if validation.count < TRUSTED else 1
    run = islice(_epochs(network, examples, lambda done: progress(done / epochs)), least - 1, epochs)
    candidates = (
        Fitted(copy.deepcopy(averaged), epoch, score(averaged, validation))
        for epoch, averaged in enumerate(run, least)
    )
    best = next(candidates)
    for candidate in candidates:
        if candidate.validation.loss < best.validation.loss - _MIN_GAIN:
            best = candidate
        elif candidate.epochs - best.epochs >= _PATIENCE:
            break
    return best


def _epochs(
    network: SequenceNetwork, examples: Examples, tick: Callable[[float], None]
) -> Iterator[SequenceNetwork]:
    """Trains without end, and yields the averaged network after each epoch. `tick` gets the epochs done."""
    ids, targets, weights = _tensors(examples, network)
    weights = weights / weights.mean()
    # A few examples are soon learnt by heart. So the fewer there are, the more alike the tokens are
    # kept, and the more often they are disguised: relations explain what they can, tokens the rest.
    prior = 0.3 / examples.count
    disguised = min(0.5, 0.02 + 200 / examples.count)

    averaged = copy.deepcopy(network).eval()
    network.train()
    optimizer = AdamW(network.parameters(), _DECAY)
    batches = math.ceil(len(ids) / _BATCH)
    epoch_steps = batches * math.ceil(_MIN_EPOCH_STEPS / batches)
    shuffles = (torch.randperm(len(ids), device=ids.device).tensor_split(batches) for _ in count())
    for step, rows in enumerate(chain.from_iterable(shuffles), 1):
        losses = network.losses(*disguise(ids[rows], targets[rows], network, disguised))
        penalty = prior * sum(weight.square().sum() for weight in network.token_weights())
        torch.autograd.backward((losses * weights[rows]).mean() + penalty)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step(_RATE)
        with torch.no_grad():
            for mean, latest in zip(averaged.parameters(), network.parameters(), strict=True):
                # The average leans on the last eighth of the steps so far.
                mean.lerp_(latest, 8 / (step + 7))
        tick(step / epoch_steps)
        if step % epoch_steps == 0:
            yield averaged


def disguise(ids: Tensor, targets: Tensor, network: SequenceNetwork, share: float) -> tuple[Tensor, Tensor]:
    """In a share of the rows, passes off some or all tokens as unseen ones, and keeps their relations."""
    first = first_places(ids)
    draw = torch.rand(len(ids), 1, device=ids.device)
    some = torch.rand(ids.shape, device=ids.device).gather(1, first) < 0.5
    hidden = ((draw < share / 2) | ((draw < share) & some)) & (ids != PAD)
    renamed = torch.where(hidden, network.known + 1 + first, ids)
    if network.late:
        repeated = torch.where(ids == targets[:, None] + 1, renamed - 1, 0)
        targets = torch.maximum(targets, repeated.amax(dim=1))
    return renamed, targets


@torch.no_grad()
def score(network: SequenceNetwork, examples: Examples) -> Score:
    loss = right = 0.0
    for ids, targets, weights in zip(
        *(torch.split(part, _BATCH) for part in _tensors(examples, network)), strict=True
    ):
        logits = network(ids)
        loss += float(cross_entropy(logits, targets, reduction="none") @ weights)
        right += float((logits.argmax(dim=1) == targets).float() @ weights)
    return Score(loss / examples.count, right / examples.count)


def _tensors(examples: Examples, network: SequenceNetwork) -> list[Tensor]:
    device = network.output.weight.device
    return [
        torch.as_tensor(part, device=device) for part in (examples.ids, examples.targets, examples.weights)
    ]
