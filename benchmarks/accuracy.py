"""Accuracy, refusal and calibration of the product's recipes: `python -m benchmarks.accuracy DATA`.

Each run trains with the product's `train`, loads the bundle and scores what /classify would serve.
"""

import argparse
import resource
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.accuracy_data import (
    Figures,
    Results,
    atis_rules,
    read_examples,
    spread,
    table,
    trained,
)
from rulefuse.data.example import Example
from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.inference.model.intent_model import Message, Prediction
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.engine import run_all
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.evaluation import report, try_on
from rulefuse.text import tokenize


@dataclass(frozen=True)
class Work:
    """Files are in the data set's folder. CSV files of out-of-scope examples are named `oos_*`."""

    dataset: str
    examples: tuple[str, ...]
    messages: str | None = None
    hints: bool = False
    recipe: str = "default"
    encoder: str | None = None
    tests: tuple[str, ...] = ("test",)


def near_topic(name: str, test: str = "test", recipe: str = "default") -> Work:
    return Work("near-topic", (f"{name}_train",), recipe=recipe, tests=(f"{name}_{test}",))


GRANITE = "ibm-granite/granite-embedding-107m-multilingual"
_WITH_OOS = ("test", "oos_test")
WORKS = {
    "mattress": near_topic("mattress", "traffic"),
    "clinc_banking": near_topic("clinc_banking"),
    "banking50": near_topic("banking50"),
    **{f"atis-{q}": Work("atis", (f"train_{q}",)) for q in (5, 10, 20)},
    "atis-5-unlabelled": Work("atis", ("train_5",), messages="train"),
    **{f"atis-{q}-300": Work("atis", (f"train_{q}_300",), hints=True) for q in (5, 10, 20)},
    "atis-rules-only": Work("atis", ()),
    "clinc150": Work("clinc150", ("train_10",), tests=_WITH_OOS),
    "clinc150-oos": Work("clinc150", ("train_10", "oos_val"), tests=_WITH_OOS),
    "banking77": Work("banking77", ("train_10",)),
    "granite-clinc_banking": replace(near_topic("clinc_banking"), encoder=GRANITE),
    "large-clinc_banking": near_topic("clinc_banking", recipe="large"),
    "large-banking50": near_topic("banking50", recipe="large"),
    "large-mattress": near_topic("mattress", "traffic", "large"),
    "fast-atis-5": Work("atis", ("train_5",), recipe="fast"),
    "fast-mattress": near_topic("mattress", "traffic", "fast"),
    "fast-clinc_banking": near_topic("clinc_banking", recipe="fast"),
    "fast-banking50": near_topic("banking50", recipe="fast"),
    "fast-clinc150": Work("clinc150", ("train_10",), recipe="fast", tests=_WITH_OOS),
    "fast-banking77": Work("banking77", ("train_10",), recipe="fast"),
    "word-atis-20": Work("atis", ("train_20",), recipe="word"),
}
COLUMNS = {
    "accuracy": 1,
    "macro_f1": 1,
    "answered_rightly": 1,
    "fell_back": 1,
    "oos_refused": 1,
    "all_right": 1,
    "f1": 1,
    "confident": 1,
    "confident_right": 1,
    "calibration_error": 3,
    "estimated": 0,
    "differing": 1,
    "training_cpu_s": 0,
}
CONFIDENT = 0.9


def read(folder: Path, names: Iterable[str]) -> list[Example]:
    suffix = ".jsonl" if folder.name == "near-topic" else ".csv"
    return [example for name in names for example in read_examples(folder / f"{name}{suffix}")]


def measure(data: Path, work: Work, seed: int, threads: int) -> Figures:
    folder = data / work.dataset
    examples = read(folder, work.examples)
    messages = [example.text for example in read(folder, [work.messages])] if work.messages else []
    rules = atis_rules(data, work.hints) if work.dataset == "atis" else compile_rules(Source(), {}, "en")
    wall, cpu = time.monotonic(), time.process_time()
    model = trained(examples, messages, rules, work.recipe, seed, threads, work.encoder)
    cost = {
        "training_wall_s": time.monotonic() - wall,
        "training_cpu_s": time.process_time() - cpu,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    return score(Classifier(rules, model, frozenset(model.labels)), read(folder, work.tests)) | cost


def score(classifier: Classifier, tests: list[Example]) -> Figures:
    """`accuracy` to `fell_back` are of the in-scope tests. `differing` answers are not the encoder's."""
    trials = try_on(classifier, tests, with_curve=False)
    in_scope = [trial for trial in trials if trial.example.intent is not None]
    inside, whole = report(classifier, in_scope), report(classifier, trials)
    confident = [t.answer.intent == t.example.intent for t in trials if t.answer.confidence >= CONFIDENT]
    messages = [Message(t.example.text, tokenize(t.example.text)) for t in trials]
    [served] = run_all([classifier.model.consult(messages, DEFAULT_THRESHOLD)])
    estimated = [i for i, prediction in enumerate(served) if prediction.estimated]
    encoded = classifier.model.scorer.encode([messages[i] for i in estimated])
    differing = sum(chosen(served[i]) != chosen(own) for i, own in zip(estimated, encoded, strict=True))
    shares = {
        "accuracy": inside.ranking_accuracy,
        "macro_f1": inside.macro_f1,
        "answered_rightly": inside.accuracy,
        "fell_back": inside.fallback_rate,
        "oos_refused": whole.out_of_scope_recall,
        "all_right": whole.accuracy,
        "f1": whole.f1,
        "confident": len(confident) / len(trials),
        "confident_right": fmean(confident) if confident else None,
        "estimated": len(estimated) / len(trials),
        "differing": differing / len(trials),
    }
    figures = {name: 100 * share for name, share in shares.items() if share is not None}
    return figures | {"calibration_error": whole.calibration.ece}


def chosen(prediction: Prediction) -> int | None:
    intents = prediction.probabilities[:-1]
    return int(intents.argmax()) if intents.max() >= DEFAULT_THRESHOLD else None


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
        cells = [
            spread([run[c] for run in runs], n) if all(c in run for run in runs) else ""
            for c, n in COLUMNS.items()
        ]
        rows.append([name, *cells])
    print(table(rows))


if __name__ == "__main__":
    main()
