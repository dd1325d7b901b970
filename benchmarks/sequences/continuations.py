"""Tables 2 and 3: the loss of predicting the next character or note from the five before it."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from statistics import mean

import numpy as np

from benchmarks.accuracy_data import Results, spread
from benchmarks.sequences.corpora import Sequences
from benchmarks.sequences.runs import measure, print_table
from rulefuse.sequences.model import SequenceModel

_CONTEXT = 5
_SEEDS = range(3)
_NETWORKS = ("rnn", "gru", "lstm")
_BATCH = 2_000


@dataclass(frozen=True)
class Table:
    """`paper` has the paper's losses for each fusion, in the order of `_NETWORKS`."""

    title: str
    hidden: int
    epochs: int
    paper: dict[str, tuple[float, float, float]]


CHARACTERS = Table(
    "Table 2, characters",
    hidden=50,
    epochs=5,
    paper={
        "none": (3.8281, 3.8251, 3.8211),
        "early": (3.8254, 3.8163, 3.8162),
        "mid": (3.8148, 3.8134, 3.8112),
        "late": (3.8076, 3.8053, 3.8032),
    },
)
MELODIES = Table(
    "Table 3, melodies",
    hidden=96,
    epochs=10,
    paper={
        "none": (2.6994, 2.6714, 2.6589),
        "early": (2.6942, 2.6702, 2.6564),
        "mid": (2.6837, 2.6623, 2.6483),
        "late": (2.6713, 2.6514, 2.6386),
    },
)


def run_table(results: Results, table: Table, learn: Sequences, test: Sequences) -> None:
    # A third of the 75% to learn from makes the paper's split of 50 / 25 / 25.
    request = {"task": "predict", "sequences": learn, "context": _CONTEXT, "validation_share": 1 / 3}
    request |= {"hidden": table.hidden, "epochs": table.epochs}
    grams = Counter(tuple(s[i : i + _CONTEXT + 1]) for s in test for i in range(len(s) - _CONTEXT))
    loss = partial(_bits, grams, escape=1 / sum(map(len, learn)))
    rows = []
    for column, network in enumerate(_NETWORKS):
        bits = {
            fusion: [
                measure(
                    results,
                    f"{table.title}/{network}/{fusion}/{seed}",
                    {**request, "network": network, "fusion": fusion, "seed": seed},
                    loss,
                )
                for seed in _SEEDS
            ]
            for fusion in table.paper
        }
        for fusion, losses in bits.items():
            ours = [spread(losses, 4), f"{mean(losses) * math.log(2):.4f}"]
            gain = ["", ""] if fusion == "none" else _gain(bits["none"], losses)
            rows.append([network, fusion, *ours, f"{table.paper[fusion][column]:.4f}", *gain])
    header = ["Network", "Fusion", "Bits", "Nats", "Paper", "Gain, bits", "Above the spread?"]
    print_table(f"{table.title}: test loss, mean ± standard deviation of 3 seeds", header, rows)


def _gain(plain: list[float], fused: list[float]) -> list[str]:
    """The spread is the range of the seeds, of the plain or the fused network, whichever is wider."""
    gain = mean(plain) - mean(fused)
    widest = max(max(losses) - min(losses) for losses in (plain, fused))
    return [f"{gain:+.4f}", "yes" if gain > widest else "no"]


def _bits(grams: Counter[tuple[str, ...]], model: SequenceModel, escape: float) -> float:
    """Every token with a full context counts. One that training never saw gets the probability `escape`."""
    distinct, total = list(grams), 0.0
    for start in range(0, len(distinct), _BATCH):
        batch = distinct[start : start + _BATCH]
        found = model.probabilities([model.window.encode(gram[:-1]) for gram in batch])
        columns = np.array([model.window.ids.get(gram[-1], 0) - 1 for gram in batch])
        chances = np.where(columns >= 0, (1 - escape) * found[np.arange(len(batch)), columns], escape)
        total -= np.log2(chances) @ [grams[gram] for gram in batch]
    return float(total / grams.total())
