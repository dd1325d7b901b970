"""Fits the `scope` weights of a recipe, and the default threshold: `python -m benchmarks.scope DATA`.

It trains bots of 3 to 60 intents, drawn from training files, and scores them on validation messages. The
intents that a bot lacks are its out-of-scope traffic. The weights are a logistic regression of right answers
against out-of-scope messages. No test file is read.
"""

import argparse
import math
import random
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy_data import read_examples, table
from benchmarks.paper import draw
from rulefuse import Bot
from rulefuse.data.example import Example
from rulefuse.formats.contents import Contents
from rulefuse.inference.model.features import Message
from rulefuse.text import tokenize
from rulefuse.training.head import MOST_COHESION, MOST_LABELS, USUAL_OTHER
from rulefuse.training.recipes import Scope, load_recipe

# The share of real traffic that is in scope. Each bot's messages are weighed to it.
IN_SCOPE = 0.55
MESSAGES = 400
# For each pool of examples, the intents of each bot and the examples of each intent.
DRAWN = {
    "clinc150/train.csv": [(3, 8), (6, 4), (12, 15), (25, 5), (60, 8)],
    "banking77/train.csv": [(3, 12), (6, 6), (10, 20), (16, 4), (30, 10)],
    "snips/train_70.jsonl": [(4, 10)],
    "near-topic/mattress_train.jsonl": [(8, 8), (13, 7)],
}


class Measured(NamedTuple):
    """A row for each message. `share` is the best intent's probability if the message is in scope."""

    measures: np.ndarray
    share: np.ndarray
    right: np.ndarray
    in_scope: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        inside = self.in_scope.sum()
        return np.where(self.in_scope, IN_SCOPE / inside, (1 - IN_SCOPE) / (len(self.right) - inside))


def bots(data: Path) -> Iterator[tuple[str, list[Example], list[Example]]]:
    rng = random.Random(0)
    for name in ("clinc_banking", "banking50"):
        yield name, *(read_examples(data / f"near-topic/{name}_{part}.jsonl") for part in ("train", "val"))
    for file, sizes in DRAWN.items():
        pool = [example for example in read_examples(data / file) if example.intent]
        for count, shots in sizes:
            intents = rng.sample(sorted({example.intent for example in pool}), count)
            taught = draw([example for example in pool if example.intent in intents], shots, 0)
            rest = rng.sample(sorted(set(pool) - set(taught), key=repr), len(set(pool) - set(taught)))
            inside = [example for example in rest if example.intent in intents][:MESSAGES]
            outside = [Example(e.text, None) for e in rest if e.intent not in intents][:MESSAGES]
            yield f"{Path(file).parent}-{count}x{shots}", taught, inside + outside


def roughened(messages: list[Example]) -> list[Example]:
    """Every other message as people type to a bot: only the longer half of its words."""

    def terse(text: str) -> str:
        words = text.split()
        longer = sorted(words, key=len)[len(words) // 2 :]
        return " ".join(word for word in words if word in longer)

    return [replace(e, text=terse(e.text)) if n % 2 else e for n, e in enumerate(messages)]


def measure(bot: Bot, messages: list[Example]) -> Measured:
    model = bot.classifier.model
    head, count = model.scorer.head, len(model.labels)
    embeddings = model.embed([Message(e.text, tokenize(e.text)) for e in messages])
    shares = np.exp(head.scores(embeddings)[:, :-1])
    best, cosines = shares.argmax(1), embeddings @ head.centres.T
    centre = cosines[np.arange(len(best)), best]
    nearest = np.where(head.labels == best[:, None], embeddings @ head.examples.T, -1).max(1)
    project = [min(bot.model.info["report"]["cohesion"], MOST_COHESION), math.log(min(count, MOST_LABELS)), 1]
    others = (cosines.sum(1) - centre + USUAL_OTHER) / count
    return Measured(
        np.column_stack([centre, nearest, others, np.tile(project, (len(best), 1))]),
        shares.max(1),
        np.array([model.labels[i] == e.intent for i, e in zip(best, messages, strict=True)]),
        np.array([e.intent is not None for e in messages]),
    )


def fit(measured: list[Measured]) -> np.ndarray:
    """By Newton's method. A wrong answer to a message in scope counts for neither side."""
    rows = np.concatenate([m.measures for m in measured])
    right = np.concatenate([m.right for m in measured])
    weights = np.concatenate([m.weights * (m.right | ~m.in_scope) for m in measured])
    found = np.zeros(rows.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-rows @ found))
        found += np.linalg.solve((rows.T * weights * p * (1 - p)) @ rows, rows.T @ (weights * (right - p)))
    return found


def f1(m: Measured, scope: np.ndarray, threshold: float) -> float:
    answered = m.weights * (m.share / (1 + np.exp(-m.measures @ scope)) >= threshold)
    return 200 * (answered @ m.right) / (answered.sum() + IN_SCOPE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--trained", type=Path, default=Path("build/scope"), help="keeps the trained bots")
    args = parser.parse_args()
    args.trained.mkdir(parents=True, exist_ok=True)
    measured = []
    for name, taught, messages in bots(args.data):
        if not (kept := args.trained / f"{name}.{args.recipe}.zip").exists():
            Bot(Contents(examples=taught)).train(args.recipe, threads=1).save(kept)
        measured.append(measure(Bot.load(kept), roughened(messages)))
    shipped, fitted = np.array(list(vars(load_recipe(args.recipe).scope).values())), fit(measured)
    weights = ", ".join(f"{field.name} = {w:.1f}" for field, w in zip(fields(Scope), fitted, strict=True))
    print(f"scope = {{ {weights} }}\n")
    rows = [
        [f"{t:.2f}", *(f"{np.mean([f1(m, scope, t) for m in measured]):.1f}" for scope in (shipped, fitted))]
        for t in np.arange(0.2, 0.65, 0.05)
    ]
    print(table([["Threshold", "Mean F1, as shipped", "As fitted"], *rows]))


if __name__ == "__main__":
    main()
