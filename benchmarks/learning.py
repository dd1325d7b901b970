"""Plays an author who labels the inbox: `python -m benchmarks.learning DATA`.

Half of a bot's traffic is uploaded, and the other half is scored by the F1 of its answers. A decision gives
the inbox's next group the true intent of its first message. Nothing is trained between the rounds.
"""

import argparse
import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.accuracy import CONFIDENT
from benchmarks.accuracy_data import Figures, Results, read_examples, table
from rulefuse import Bot
from rulefuse.data.example import Example
from rulefuse.formats.contents import Contents
from rulefuse.quality.inbox import Unlabelled, review
from rulefuse.quality.traffic import quality_of

# The file of each bot's traffic, and the one that settings were chosen on.
BOTS = {"mattress": ("traffic", "traffic"), "banking50": ("test", "val"), "clinc_banking": ("test", "val")}
ROUNDS, DECISIONS = 5, 20
WRONG_LABELS, MOSTLY_OUT = 0.1, 0.75


def score(bot: Bot, traffic: list[Example]) -> Figures:
    pairs = list(zip(bot.classify([example.text for example in traffic]), traffic, strict=True))
    answers = [(answer.confidence, answer.intent == e.intent) for answer, e in pairs if answer.intent]
    right = sum(is_right for _, is_right in answers)
    confident = [is_right for confidence, is_right in answers if confidence >= CONFIDENT]
    return {
        "f1": 200 * right / (len(answers) + sum(example.intent is not None for example in traffic)),
        "right": right / len(answers),
        "confident_right": 100 * fmean(confident or [1]),
    }


def labelled(bot: Bot, uploaded: list[Example], wrong: float, rng: random.Random) -> list[Bot]:
    """The bot after each round."""
    waiting, bots = {n: Unlabelled(n, example.text, 1) for n, example in enumerate(uploaded)}, []
    for _ in range(ROUNDS):
        labels = []
        for group in review(bot.classifier, list(waiting.values()), with_topics=False, most=DECISIONS).groups:
            intent = uploaded[group.messages[0].id].intent
            if rng.random() < wrong:
                intent = rng.choice([other for other in (*bot.intents, None) if other != intent])
            origin = "sample" if group.sample else "traffic"
            labels += [Example(waiting.pop(m.id).text, intent, origin=origin) for m in group.messages]
        bots.append(bot := bot.learn(labels))
    return bots


def halves(traffic: list[Example], split: int) -> tuple[list[Example], list[Example]]:
    mixed = random.Random(split).sample(traffic, len(traffic))
    return mixed[: len(mixed) // 2], mixed[len(mixed) // 2 :]


def trained_with(bot: Bot, uploaded: list[Example]) -> Bot:
    known = {example.text for example in bot.examples}
    messages = [example.text for example in uploaded if example.text not in known]
    return Bot(replace(bot.contents, messages=messages)).train(bot.training.recipe, threads=1)


def labelling(bot: Bot, traffic: list[Example], split: int) -> Figures:
    uploaded, scored = halves(traffic, split)
    bots = labelled(bot, uploaded, 0, random.Random(split))
    last, measured = score(bots[-1], scored), quality_of(bots[-1].classifier, bots[-1].examples).answers_right
    return {
        "start": score(bot, scored)["f1"],
        **{f"{DECISIONS * n} decisions": score(bots[n - 1], scored)["f1"] for n in (1, 2)},
        f"{DECISIONS * ROUNDS} decisions": last["f1"],
        "right at 0.9": last["confident_right"],
        "within the interval": 100 * bool(measured and measured.low <= last["right"] <= measured.high),
        "a tenth wrong": score(labelled(bot, uploaded, WRONG_LABELS, random.Random(split))[-1], scored)["f1"],
    }


def training(bot: Bot, traffic: list[Example], split: int) -> Figures:
    """What a training adds to the F1: after the labels, and with unlabelled messages alone."""
    outside = [example for example in traffic if example.intent is None]
    inside = [example for example in halves(traffic, split)[0] if example.intent]
    mostly_out = outside + inside[: round(len(outside) * (1 - MOSTLY_OUT) / MOSTLY_OUT)]
    taught = labelled(bot, halves(traffic, split)[0], 0, random.Random(split))[-1]

    def gain(before: Bot, messages: list[Example]) -> float:
        uploaded, scored = halves(messages, split)
        return score(trained_with(before, uploaded), scored)["f1"] - score(before, scored)["f1"]

    return {
        "after the labels": gain(taught, traffic),
        "unlabelled": gain(bot, traffic),
        "unlabelled, 75% out of scope": gain(bot, mostly_out),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=BOTS, default=list(BOTS))
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--dev", action="store_true", help="on validation traffic")
    parser.add_argument("--train", action="store_true", help="measures trainings, three for each split")
    parser.add_argument("--work", type=Path, default=Path("build/learning"), help="keeps bots and results")
    args = parser.parse_args()
    results, work, rows = Results(args.work / "results.jsonl"), training if args.train else labelling, []
    for name in args.only:
        folder, kept = args.data / "near-topic", args.work / f"{name}.{args.recipe}.zip"
        if not kept.exists():
            examples = read_examples(folder / f"{name}_train.jsonl")
            Bot(Contents(examples=examples)).train(args.recipe, threads=1).save(kept)
        run = partial(work, Bot.load(kept), read_examples(folder / f"{name}_{BOTS[name][args.dev]}.jsonl"))
        key = [work.__name__, name, args.recipe, args.dev]
        runs = [results.run([*key, split], partial(run, split)) for split in range(args.splits)]
        rows.append([name, *(f"{fmean(run[column] for run in runs):.1f}" for column in runs[0])])
    print(table([["Bot", *runs[0]], *rows]))


if __name__ == "__main__":
    main()
