"""Accuracy, refusal and calibration of the product's recipes: `python -m benchmarks.accuracy DATA`.

Each run trains with the product's `train`, loads the bundle and scores what /classify would serve.
"""

import argparse
import resource
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.accuracy_data import (
    Figures,
    Results,
    atis_rules,
    quiet,
    read_examples,
    spread,
    table,
    trained,
)
from rulefuse.inference.decision import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.evaluation import evaluate


@dataclass(frozen=True)
class Work:
    """Files are in the data set's folder. Out-of-scope ones are named `oos_*`."""

    dataset: str
    examples: tuple[str, ...]
    messages: str | None = None
    hints: bool = False
    recipe: str = "default"


WORKS = {
    **{f"atis-{q}": Work("atis", (f"train_{q}",)) for q in (5, 10, 20)},
    "atis-5-unlabelled": Work("atis", ("train_5",), messages="train"),
    **{f"atis-{q}-300": Work("atis", (f"train_{q}_300",), hints=True) for q in (5, 10, 20)},
    "atis-rules-only": Work("atis", ()),
    "clinc150": Work("clinc150", ("train_10",)),
    "clinc150-oos": Work("clinc150", ("train_10", "oos_val")),
    "banking77": Work("banking77", ("train_10",)),
    "fast-atis-5": Work("atis", ("train_5",), recipe="fast"),
    "fast-clinc150": Work("clinc150", ("train_10",), recipe="fast"),
    "fast-banking77": Work("banking77", ("train_10",), recipe="fast"),
    "word-atis-20": Work("atis", ("train_20",), recipe="word"),
}
COLUMNS = {
    "accuracy": 1,
    "macro_f1": 1,
    "answered_rightly": 1,
    "fell_back": 1,
    "oos_refused": 1,
    "calibration_error": 3,
    "training_cpu_s": 0,
}


def measure(data: Path, work: Work, seed: int, threads: int) -> Figures:
    folder = data / work.dataset
    examples = [example for name in work.examples for example in read_examples(folder / f"{name}.csv")]
    messages = [e.text for e in read_examples(folder / f"{work.messages}.csv")] if work.messages else []
    rules = atis_rules(data, work.hints) if work.dataset == "atis" else compile_rules(Source(), {}, "en")
    wall, cpu = time.monotonic(), time.process_time()
    model = trained(examples, messages, rules, work.recipe, seed, threads)
    cost = {
        "training_wall_s": time.monotonic() - wall,
        "training_cpu_s": time.process_time() - cpu,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    classifier = Classifier(rules, model, frozenset(model.labels))
    report = evaluate(classifier, read_examples(folder / "test.csv"), quiet)
    figures = {
        "accuracy": 100 * report.ranking_accuracy,
        "macro_f1": 100 * report.macro_f1,
        "answered_rightly": 100 * report.accuracy,
        "fell_back": 100 * report.fallback_rate,
        "calibration_error": report.calibration.ece,
    }
    if (folder / "oos_test.csv").exists():
        refusals = evaluate(classifier, read_examples(folder / "oos_test.csv"), quiet)
        figures["oos_refused"] = 100 * refusals.out_of_scope_recall
    return figures | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--results", type=Path, default=Path("build/accuracy.jsonl"))
    args = parser.parse_args()
    results = Results(args.results)
    rows = [["work", *COLUMNS]]
    for name in args.only:
        runs = [
            results.run([name, seed], partial(measure, args.data, WORKS[name], seed, args.threads))
            for seed in range(args.seeds)
        ]
        cells = [spread([run[c] for run in runs], n) if c in runs[0] else "" for c, n in COLUMNS.items()]
        rows.append([name, *cells])
    print(table(rows))


if __name__ == "__main__":
    main()
