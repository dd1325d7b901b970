"""Table 1 and Figure 3 of "Integrating Regular Expressions with Neural Networks via DFA" (Li et al.).

Run as `python -m benchmarks.paper DATA`. As in the paper the network answers alone: no rule decides.
"""

import argparse
import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.accuracy_data import Figures, Results, atis_rules, read_examples, spread, table, trained
from benchmarks.paper_baselines import BASELINES, baseline_guesses
from rulefuse.data.example import Example
from rulefuse.inference.model.intent_model import Message
from rulefuse.text import tokenize

SETTINGS = ("5", "10", "20", "5_300", "10_300", "20_300")
PUBLISHED = {
    "MLP-I": (63.72, 73.46, 83.20, 94.23, 94.90, 95.71),
    "MLP-O": (58.68, 77.83, 89.25, 91.82, 97.09, 97.15),
    "ATTN": (75.36, 85.44, 88.80, 92.05, 96.98, 97.76),
    "FOL": (56.22, 68.42, 84.10, 91.94, 96.75, 97.42),
    "NNSC": (65.28, 73.90, 86.89, 94.06, 96.97, 98.20),
    "INSTANCE": (81.97, 84.99, 91.04, 94.51, 97.64, 97.87),
    "WORD": (80.17, 86.67, 90.25, 94.62, 97.20, 98.32),
}
CURVES = ("NNSC", "INSTANCE", "WORD")
SIZES = (1, 3, 10, 30, 100)
CURVE_SEEDS = 3
RULES_ALONE = 65.7


def measure(data: Path, model: str, examples: list[Example], seed: int) -> Figures:
    rules, tests = atis_rules(data), read_examples(data / "atis" / "test.csv")
    texts = [test.text for test in tests]
    if model in BASELINES:
        guesses = baseline_guesses(model, examples, rules, seed, texts)
    else:
        network = trained(examples, [], rules, model.lower(), seed, threads=1)
        predictions = network.scorer.encode([Message(text, tokenize(text)) for text in texts])
        guesses = [network.labels[found.probabilities[:-1].argmax()] for found in predictions]
    return {"accuracy": 100 * fmean(g == test.intent for g, test in zip(guesses, tests, strict=True))}


def table_1(data: Path, results: Results, models: list[str], seeds: int) -> str:
    rows = [["Model", *(f"q={setting.replace('_', ' w/')}" for setting in SETTINGS)]]
    for model in models:
        rows.append([model])
        for setting, published in zip(SETTINGS, PUBLISHED[model], strict=True):
            work = partial(measure, data, model, read_examples(data / "atis" / f"train_{setting}.csv"))
            runs = [results.run([model, setting, seed], partial(work, seed)) for seed in range(seeds)]
            rows[-1].append(f"{spread([run['accuracy'] for run in runs])} ({published:.2f})")
    return table(rows)


def figure_3(data: Path, results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    pool = read_examples(data / "atis" / "train.csv")
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for model in CURVES:
        scores = [
            [
                results.run([model, size, seed], partial(measure, data, model, draw(pool, size, seed), seed))[
                    "accuracy"
                ]
                for seed in range(CURVE_SEEDS)
            ]
            for size in SIZES
        ]
        axes.plot(SIZES, list(map(fmean, scores)), marker="o", label=model)
        axes.fill_between(SIZES, list(map(min, scores)), list(map(max, scores)), alpha=0.15)
    axes.axhline(RULES_ALONE, color="grey", linestyle="--", label="rules alone")
    axes.set(xscale="log", xlabel="Examples of each intent", ylabel="Accuracy on ATIS, %")
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.legend()
    figure.savefig(path, dpi=110)


def draw(pool: list[Example], size: int, seed: int) -> list[Example]:
    """Up to `size` random examples of each intent."""
    groups = defaultdict(list)
    for example in random.Random(seed).sample(pool, len(pool)):
        groups[example.intent].append(example)
    return [example for group in groups.values() for example in group[:size]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*PUBLISHED, "curve"], default=[*PUBLISHED, "curve"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--results", type=Path, default=Path("build/paper.jsonl"))
    parser.add_argument("--plot", type=Path, default=Path("docs/images/learning-curve.png"))
    args = parser.parse_args()
    results = Results(args.results)
    print(table_1(args.data, results, [model for model in args.only if model in PUBLISHED], args.seeds))
    if "curve" in args.only:
        figure_3(args.data, results, args.plot)


if __name__ == "__main__":
    main()
