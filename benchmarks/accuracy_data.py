"""What the accuracy benchmarks share: reading a data folder, and keeping results so that a run resumes."""

import csv
import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from rulefuse.data.example import Example
from rulefuse.inference.model.intent_model import IntentModel
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns import RuleSet, Source, compile_rules
from rulefuse.training.recipes import load_recipe
from rulefuse.training.train import train

Figures = dict[str, float]


def read_examples(path: Path) -> list[Example]:
    if path.suffix == ".jsonl":
        lines = path.read_text(encoding="utf-8").splitlines()
        return [Example(row["text"], row["intent"]) for row in map(json.loads, lines)]
    in_scope = not path.name.startswith("oos_")
    with path.open(encoding="utf-8", newline="") as file:
        return [Example(row["text"], row["intent"] if in_scope else None) for row in csv.DictReader(file)]


@cache
def atis_rules(data: Path, hints: bool = False) -> RuleSet:
    source = Source().replace((data / "atis" / "atis.rules").read_text(encoding="utf-8"))
    if hints:
        for rule in source.rules():
            source = source.update(rule.id, rule.intent, rule.pattern, "hint")
    return compile_rules(source, {}, "en")


def trained(
    examples: list[Example],
    messages: list[str],
    rules: RuleSet,
    recipe: str,
    seed: int,
    threads: int,
    encoder: str | None = None,
) -> IntentModel:
    result = train(
        examples,
        messages,
        rules,
        load_recipe(recipe),
        seed=seed,
        encoder=encoder,
        device="cpu",
        threads=threads,
        progress=quiet,
    )
    return IntentModel.load(result.files, Runtime())


def quiet(done: float, stage: str) -> None:
    """A progress callback that says nothing."""


class Results:
    """One JSON line for each finished run. A run that the file already holds is not done again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)

    def run(self, key: list[Any], work: Callable[[], Figures]) -> Figures:
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        for row in map(json.loads, lines):
            if row["key"] == key:
                return dict(row["figures"])
        started = time.process_time()
        figures = work() | {"cpu_s": time.process_time() - started}
        with self._path.open("a") as file:
            print(json.dumps({"key": key, "figures": figures}), file=file)
        return figures


def spread(values: list[float], digits: int = 1) -> str:
    """The mean, with the standard deviation if there is one."""
    mean = f"{fmean(values):.{digits}f}"
    return f"{mean} ± {stdev(values):.{digits}f}" if len(values) > 1 else mean


def table(rows: list[list[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
