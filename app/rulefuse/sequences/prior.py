"""Fits a conversation's prior, which `inference/prior.py` serves.

Each turn is evidence for some intents: a label for one, and a message for those that the new model gives it.
Training is stochastic EM. A round draws an intent for each turn, fits the sequence model to the draws, and
weighs each message's evidence by what that model expects there. So a turn that is unclear alone is learnt
from its neighbours. A labelled turn always draws its label.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rulefuse.data.artifacts import Progress, Trained
from rulefuse.data.conversation import Utterance
from rulefuse.data.example import Example
from rulefuse.data.query import Query
from rulefuse.inference.model.arrays import Floats, to_npz
from rulefuse.inference.model.window import PAD
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.policy import CLEAR
from rulefuse.inference.prior import FLOOR, PRIOR, PRIOR_GRAPH
from rulefuse.sequences.examples import Examples, Ids
from rulefuse.sequences.export import trace
from rulefuse.sequences.fit import fit, start_alike
from rulefuse.sequences.network import SequenceNetwork
from rulefuse.sequences.spec import Fusion, SequenceSpec
from rulefuse.training.train import prepare

# Chosen on validation conversations, where turns further back say no more about the next one.
_CONTEXT, _HIDDEN = 8, 64
# A request's history is the bot's own answers. So this share of the earlier turns is made a fallback or a
# wrong answer, anew in each round, which also keeps a few conversations from being learnt by heart.
_NOISE = 0.2
_GUESSES = 8
_ROUND_ROWS, _MOST_COPIES = 10_000, 8
_ROUNDS, _PATIENCE = 12, 2
_HELD_OUT = 5
_FEWEST_CONVERSATIONS = 10
# The held-out gain must be this many standard errors.
_SIGNIFICANT = 2
# More turns than this take longer to read and fit than the intent model does.
MOST_TURNS = 30_000
_CHUNK = 512


@dataclass(frozen=True)
class _Turns:
    """A row for each turn. Its `guesses` are columns, and their `evidence` sums to its in-scope share."""

    guesses: Ids
    evidence: Floats
    earlier: Ids
    """The rows of the turns before it, and -1 before the conversation's start."""
    assumed: Floats
    """The frequency of each column that the evidence took for granted."""

    @property
    def in_scope(self) -> NDArray[np.bool_]:
        in_scope: NDArray[np.bool_] = self.evidence.sum(1) > 0.5
        return in_scope

    def weighed(self, expected: Floats) -> Floats:
        """The evidence, given the probability of each column as the next turn."""
        weighed: Floats = self.evidence * (
            np.take_along_axis(expected / self.assumed, self.guesses, 1) + FLOOR
        )
        return weighed

    def answers(self, beliefs: Floats) -> Ids:
        """What the bot would have said. The column past the last is a fallback."""
        best = np.take_along_axis(self.guesses, beliefs.argmax(1)[:, None], 1)[:, 0]
        return np.where(beliefs.max(1) >= CLEAR, best, len(self.assumed))

    def windows(self, said: Ids) -> Ids:
        """As `Window.encode` gives them, to which a fallback is a token that it has never seen."""
        ids = np.where(self.earlier < 0, PAD, said[self.earlier] + 1)
        fallen_back = ids > len(self.assumed)
        return np.where(fallen_back, ids + fallen_back.argmax(1)[:, None], ids)


def train_prior(
    conversations: Sequence[Sequence[Utterance]],
    classifier: Classifier,
    examples: Sequence[Example],
    *,
    seed: int,
    threads: int,
    progress: Progress,
    fusion: Fusion = "late",
) -> Trained:
    """For a classifier with a new model. There are no files unless it helps on held-out conversations."""
    assert classifier.model
    prepare("cpu", threads, seed)
    rng, labels = np.random.default_rng(seed), classifier.model.labels
    chosen = _latest([turns for turns in conversations if len(turns) > 1])
    report: dict[str, Any] = {"conversations": len(chosen), "turns": sum(map(len, chosen)), "used": False}
    if len(chosen) < _FEWEST_CONVERSATIONS:
        reason = f"It needs {_FEWEST_CONVERSATIONS} conversations of two turns or more."
        return Trained({}, report | {"reason": reason})
    guesses, evidence = _evidence([turn for turns in chosen for turn in turns], classifier, progress)
    known = np.unique(guesses[evidence >= CLEAR])
    if len(known) < 2:
        return Trained(
            {}, report | {"reason": "The conversations hold fewer than two of the model's intents."}
        )
    # Training repeats the examples of a small intent, until their number is as the root of what it was.
    sizes = Counter(example.intent for example in examples if not example.test)
    assumed = np.sqrt([sizes[label] or 1 for label in labels], dtype=np.float32)
    assumed /= assumed[known].sum()
    columns = np.searchsorted(known, guesses).clip(max=len(known) - 1)
    turns = _Turns(columns, evidence * (known[columns] == guesses), _earlier(chosen), assumed[known])
    held = np.repeat(rng.permutation(len(chosen)) % _HELD_OUT == 0, list(map(len, chosen))) & turns.in_scope
    kept = turns.in_scope & ~held
    if held.sum() < 2 or not kept.any():
        return Trained({}, report | {"reason": "Too few of the conversations' turns are in scope."})

    best, gains = 0, np.full(2, -np.inf)
    for done, (_, found) in enumerate(islice(_rounds(turns, kept, fusion, rng), _ROUNDS), 1):
        progress(0.5 + 0.25 * done / _ROUNDS, "learning the conversations")
        if found[held].mean() > gains.mean():
            best, gains = done, found[held]
        elif done - best >= _PATIENCE:
            break
    report |= {"held_out_turns": len(gains), "gain": float(gains.mean())}
    if gains.mean() <= _SIGNIFICANT * gains.std() / len(gains) ** 0.5:
        reason = "On held-out conversations, the earlier turns did not help to predict the next."
        return Trained({}, report | {"reason": reason})
    rounds = _rounds(turns, turns.in_scope, fusion, rng)
    for done in range(1, best + 1):
        network, _ = next(rounds)
        progress(0.75 + 0.25 * done / best, "learning the conversations")
    arrays = to_npz({"context": _CONTEXT, "known": known, "assumed": assumed})
    return Trained({PRIOR: arrays, PRIOR_GRAPH: trace(network)}, report | {"used": True, "reason": None})


def _latest(conversations: list[Sequence[Utterance]]) -> list[Sequence[Utterance]]:
    """Up to `MOST_TURNS`: the labelled ones first, and then the newest."""
    ordered = sorted(conversations, key=lambda turns: all(turn.labelled for turn in turns))[::-1]
    room = MOST_TURNS - np.cumsum([0, *map(len, ordered)])
    return [turns[:left] for turns, left in zip(ordered, room.tolist(), strict=False) if left > 1]


def _evidence(turns: list[Utterance], classifier: Classifier, progress: Progress) -> tuple[Ids, Floats]:
    """For each turn, the places of a few of the model's labels, and their probabilities."""
    assert classifier.model
    places = {label: place for place, label in enumerate(classifier.model.labels)}
    texts = list({turn.text: None for turn in turns if turn.text and not turn.labelled})
    rankings: dict[str | None, list[tuple[str | None, float]]] = {}
    for start in range(0, len(texts), _CHUNK):
        progress(0.5 * start / len(texts), "reading the conversations")
        for answer in classifier.classify(texts[start : start + _CHUNK], Query(threshold=0, top_k=_GUESSES)):
            rankings[answer.text] = [(r.intent, r.confidence) for r in answer.ranking if answer.intent]
    guesses, evidence = (
        np.zeros((len(turns), _GUESSES), np.int64),
        np.zeros((len(turns), _GUESSES), np.float32),
    )
    for row, turn in enumerate(turns):
        for rank, (intent, share) in enumerate(
            rankings.get(None if turn.labelled else turn.text, [(turn.intent, 1)])
        ):
            if intent in places:
                guesses[row, rank], evidence[row, rank] = places[intent], share
    return guesses, evidence


def _earlier(conversations: list[Sequence[Utterance]]) -> Ids:
    places = np.concatenate([np.arange(len(turns)) for turns in conversations])[:, None]
    back = np.arange(_CONTEXT, 0, -1)
    return np.where(back <= places, np.arange(len(places))[:, None] - back, -1)


def _rounds(
    turns: _Turns, learnt: NDArray[np.bool_], fusion: Fusion, rng: np.random.Generator
) -> Iterator[tuple[SequenceNetwork, Floats]]:
    """After each round, the network, and the nats by which it predicts each turn better than frequencies."""
    size, in_scope = len(turns.assumed), turns.evidence.sum(1, keepdims=True)
    shape = [[""] * (_CONTEXT + 1)]
    spec = SequenceSpec(
        task="predict", sequences=shape, network="gru", fusion=fusion, context=_CONTEXT, hidden=_HIDDEN
    )
    copies = min(-(-_ROUND_ROWS // int(learnt.sum())), _MOST_COPIES)
    network, beliefs = None, turns.evidence
    while True:
        examples = Examples.merge(
            np.concatenate([_drawn(turns, beliefs, rng)[learnt] for _ in range(copies)])
        )
        network = fit(
            network or start_alike(SequenceNetwork(spec, size, size), examples), examples, 1, _quiet
        )
        with torch.no_grad():
            windows = torch.from_numpy(turns.windows(turns.answers(beliefs)))
            expected = torch.cat(
                [network(ids)[:, :size].softmax(1) for ids in torch.split(windows, _CHUNK)]
            ).numpy()
        counts = np.bincount(turns.guesses[learnt].ravel(), beliefs[learnt].ravel(), size) + 1
        by_frequency = turns.weighed((counts / counts.sum()).astype(np.float32)[None]).sum(1)
        weighed = turns.weighed(expected)
        likelihood = weighed.sum(1) + 1e-30
        beliefs = weighed / likelihood[:, None] * in_scope
        yield network, np.log(likelihood / (by_frequency + 1e-30))


def _drawn(turns: _Turns, beliefs: Floats, rng: np.random.Generator) -> Ids:
    """A window and a target for each turn. Draws lean to the best guess, or the model would learn doubt."""
    odds = np.cumsum(beliefs**2, 1)
    ranks = (odds < rng.random((len(odds), 1)) * odds[:, -1:]).sum(1)
    targets = turns.guesses[np.arange(len(ranks)), ranks]
    fallback = len(turns.assumed)
    said = np.where(beliefs.max(1) >= CLEAR, targets, fallback)
    noise = rng.random(len(said))
    said = np.where(noise < _NOISE / 2, fallback, np.where(noise < _NOISE, rng.permutation(said), said))
    return np.column_stack([turns.windows(said), targets])


def _quiet(_: float) -> None:
    pass
