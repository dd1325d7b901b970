"""F1 of exact entity spans, as /classify serves them: `python -m benchmarks.entities DATA`.

Each run trains on a file's marks alone, with no rules or lists. `--dev` scores on the data set's validation
file, or on two fifths of its training file, and is what settings are chosen on.
"""

import argparse
import json
import random
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.accuracy_data import Figures, Results, spread, table, trained
from rulefuse.data.example import Example, Mark, in_order
from rulefuse.data.query import Query
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import Source, compile_rules
from rulefuse.quality.entities import entity_scores


@dataclass(frozen=True)
class Work:
    train: str
    test: str
    dev: str | None
    language: str = "en"


WORKS = {
    "snips-70": Work("snips/train_70", "snips/test", "snips/val"),
    "snips-10": Work("snips/train_10", "snips/test", "snips/val"),
    "restaurants8k": Work("restaurants8k/train_256", "restaurants8k/test", "restaurants8k/val"),
    "xsid-de": Work("xsid/de_train", "xsid/de_test", None, "de"),
    "xsid-ar": Work("xsid/ar_train", "xsid/ar_test", None, "ar"),
}
COLUMNS = {"f1": 1, "precision": 1, "recall": 1, "intent": 1, "training_cpu_s": 0, "cpu_ms_a_message": 2}

Case = tuple[Example, Query]


def read_cases(data: Path, name: str) -> list[Case]:
    rows = map(json.loads, (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        (
            Example(row["text"], row["intent"], entities=in_order(Mark(**mark) for mark in row["entities"])),
            Query(expect=row.get("expect")),
        )
        for row in rows
    ]


def split(data: Path, work: Work, dev: bool) -> tuple[list[Case], list[Case]]:
    cases = read_cases(data, work.train)
    if scored := work.dev if dev else work.test:
        return cases, read_cases(data, scored)
    random.Random(0).shuffle(cases)
    return cases[: len(cases) * 3 // 5], cases[len(cases) * 3 // 5 :]


def measure(data: Path, work: Work, recipe: str, dev: bool, encoder: str | None, seed: int) -> Figures:
    taught, scored = split(data, work, dev)
    rules = compile_rules(Source(), {}, work.language)
    started = time.process_time()
    model = trained([example for example, _ in taught], [], rules, recipe, seed, 1, encoder)
    classifier = Classifier(rules, model, frozenset(model.labels))
    ready = time.process_time()
    answers = [classifier.classify([example.text], query)[0] for example, query in scored]
    seconds = time.process_time() - ready
    examples = [example for example, _ in scored]
    scores = entity_scores(examples, answers, classifier)
    right = (
        a.ranking[0].intent == e.intent if a.ranking else 0 for a, e in zip(answers, examples, strict=True)
    )
    return {
        **{figure: 100 * getattr(scores, figure) for figure in ("f1", "precision", "recall")},
        "intent": 100 * fmean(right),
        "training_cpu_s": ready - started,
        "cpu_ms_a_message": 1000 * seconds / len(scored),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--encoder")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--results", type=Path, default=Path("build/entities.jsonl"))
    args = parser.parse_args()
    results = Results(args.results)
    rows = [["work", *COLUMNS]]
    for name in args.only:
        run = partial(measure, args.data, WORKS[name], args.recipe, args.dev, args.encoder)
        runs = [
            results.run([name, args.recipe, args.dev, args.encoder, seed], partial(run, seed))
            for seed in range(args.seeds)
        ]
        rows.append([name, *(spread([run[c] for run in runs], digits) for c, digits in COLUMNS.items())])
    print(table(rows))


if __name__ == "__main__":
    main()
