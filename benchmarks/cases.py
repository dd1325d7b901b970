"""How many hard messages get a right intent, by kind: negations, long messages, small talk, missing accents.

    python -m benchmarks.cases FOLDER [--recipe fast] [--seed 1] [--trained FOLDER]

FOLDER has `messages.jsonl` and `bots/`. A line has a `kind`, a `bot` file, its `language`, a `text`, and
either the answers that are right as `intent` (null is a fallback) or its `entities` as `name=value`.
"""

import argparse
import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from rulefuse import Answer, Bot


def is_right(case: dict[str, Any], answer: Answer) -> bool:
    if "intent" in case:
        return answer.intent in case["intent"]
    return sorted(f"{entity.name}={entity.value}" for entity in answer.entities) == sorted(case["entities"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trained", type=Path, help="keeps the trained bots, for the next run to use")
    options = parser.parse_args()

    @cache
    def trained(name: str, language: str) -> Bot:
        kept = options.trained and options.trained / f"{name}.{options.recipe}.{options.seed}.zip"
        if kept and kept.exists():
            return Bot.load(kept)
        bot = Bot.load(options.folder / "bots" / name, language=language)
        bot = bot.train(options.recipe, seed=options.seed, threads=1)
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            bot.save(kept)
        return bot

    asked: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for line in (options.folder / "messages.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        answer = trained(case["bot"], case["language"]).classify(case["text"])
        groups = [case["kind"], "all intents" if "intent" in case else "all entities"]
        asked.update(groups)
        if is_right(case, answer):
            right.update(groups)
        else:
            got = (answer.intent or answer.reason) if "intent" in case else answer.entities
            print(f"wrong: {case['text'][-90:]!r} gave {got}, not {case.get('intent', case.get('entities'))}")
    print("\n| Kind | Right | Of |\n|---|---|---|")
    for kind in sorted(asked, key=lambda kind: (kind.startswith("all "), kind)):
        print(f"| {kind} | {right[kind]} | {asked[kind]} |")


if __name__ == "__main__":
    main()
