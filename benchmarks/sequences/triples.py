"""Table 1 and the third token: abstract patterns, learnt on six symbols and tested on six others."""

import random
from collections.abc import Callable
from functools import partial
from itertools import permutations
from statistics import mean
from typing import Any

from benchmarks.accuracy_data import Results, spread
from benchmarks.sequences.runs import measure, print_table
from rulefuse.sequences.model import SequenceModel

_SEEDS = range(10)
_PATTERNS = ("AAA", "AAB", "ABA", "ABB", "ABC")
_SETTINGS = {"hidden": 50, "epochs": 6}
_FUSIONS = {
    "plain": {"fusion": "none"},
    "early, DR_n": {"fusion": "early", "units": "dr_n"},
    "early, DR_p": {"fusion": "early"},
    "mid": {"fusion": "mid"},
}
# The paper's accuracy: plain, early, mid.
_TASKS = {
    "ABA vs other": "50 / 65 / 100",
    "ABB vs other": "50 / 65 / 100",
    "ABA-BAB vs other": "50 / 75 / 100",
    "ABA vs ABB": "50 / 55 / 100",
    "ABC vs other": "50 / 65 / 100",
}

Triples = list[list[str]]
Trial = tuple[dict[str, Any], Callable[[SequenceModel], float]]


def table_1(results: Results) -> None:
    rows = []
    for task, paper in _TASKS.items():
        trials = [_classification(task, seed) for seed in _SEEDS]
        cells = [
            _cell(results, f"{task}/{name}", trials, {"network": "ffnn", **fusion})
            for name, fusion in _FUSIONS.items()
        ]
        rows.append([task, *cells, paper])
    header = ["Task", *_FUSIONS, "Paper: plain / early / mid"]
    print_table("Table 1: accuracy in %, mean ± standard deviation of 10 runs", header, rows)


def third_token(results: Results) -> None:
    rows = []
    for pattern in ("ABA", "ABB"):
        trials = [_prediction(pattern, seed) for seed in _SEEDS]
        cells = [
            _cell(results, f"{pattern}/{fusion}", trials, {"fusion": fusion}) for fusion in ("none", "late")
        ]
        rows.append([pattern, *cells, "100"])
    print_table("The third token: accuracy in %, 10 runs", ["Pattern", "plain", "late", "Paper: late"], rows)


def _cell(results: Results, name: str, trials: list[Trial], choice: dict[str, str]) -> str:
    scores = [
        100 * measure(results, f"{name}/{seed}", {**data, **choice, **_SETTINGS, "seed": seed}, test)
        for seed, (data, test) in enumerate(trials)
    ]
    return spread(scores)


def _classification(task: str, seed: int) -> Trial:
    rng = random.Random(seed)
    seen, unseen = _symbols(rng)
    wanted, rival = task[:3], task.split()[-1]
    rivals = [pattern for pattern in _PATTERNS if pattern != wanted] if rival == "other" else [rival]

    def balanced(symbols: list[str], order: Callable[[str, str], bool]) -> tuple[Triples, list[str]]:
        right = [t for t in _triples(wanted, symbols) if "BAB" not in task or order(t[0], t[1])]
        wrong = [rng.choice(_triples(rivals[i % len(rivals)], symbols)) for i in range(len(right))]
        return right + wrong, [wanted] * len(right) + [rival] * len(wrong)

    # ABA-BAB learns from pairs in alphabetical order only, and is tested on pairs in the other.
    sequences, labels = balanced(seen, str.__lt__)
    test = partial(_labelled_right, *balanced(unseen, str.__gt__))
    return {"task": "classify", "sequences": sequences, "labels": labels}, test


def _prediction(pattern: str, seed: int) -> Trial:
    seen, unseen = _symbols(random.Random(seed))
    test = partial(_predicted_right, _triples(pattern, unseen))
    return {"task": "predict", "sequences": _triples(pattern, seen)}, test


def _labelled_right(triples: Triples, labels: list[str], model: SequenceModel) -> float:
    return mean(model.classify(triple)[0][0] == label for triple, label in zip(triples, labels, strict=True))


def _predicted_right(triples: Triples, model: SequenceModel) -> float:
    return mean(model.predict(triple[:2])[0][0] == triple[2] for triple in triples)


def _symbols(rng: random.Random) -> tuple[list[str], list[str]]:
    symbols = rng.sample("abcdefghijkl", 12)
    return symbols[:6], symbols[6:]


def _triples(pattern: str, symbols: list[str]) -> Triples:
    return [
        [pick["ABC".index(role)] for role in pattern] for pick in permutations(symbols, len(set(pattern)))
    ]
