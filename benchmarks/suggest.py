"""How rules suggested from training examples alone do on examples that they have not seen.

python -m benchmarks.suggest DATA [--validation]
"""

import argparse
import random
import time
from pathlib import Path

from benchmarks.accuracy_data import read_examples
from rulefuse.data.example import Example
from rulefuse.patterns import RuleSet, Source, compile_rules, header
from rulefuse.quality.suggestions import suggest_rules
from rulefuse.text.tokenizer import tokenize
from rulefuse.training.data.background import background


def compiled(text: str) -> RuleSet:
    return compile_rules(Source().replace(text), {}, "en")


def score(rules: RuleSet, examples: list[Example]) -> str:
    only_right = only_wrong = both = 0
    for example in examples:
        intents = {match.rule.intent for match in rules.scan(tokenize(example.text)).matches}
        only_right += intents == {example.intent}
        only_wrong += bool(intents) and example.intent not in intents
        both += len(intents) > 1 and example.intent in intents
    shares = " | ".join(f"{count / len(examples):.1%}" for count in (only_right, only_wrong, both))
    return f"{len(rules.rules)} | {shares}"


def measure(name: str, train: list[Example], unseen: list[Example], limit: int) -> None:
    started = time.process_time()
    suggestions = suggest_rules(train, [], compiled(""), limit, background())
    seconds = time.process_time() - started
    rules = compiled("".join(f"{header(found.intent)}\n{found.pattern}\n" for found in suggestions))
    print(f"| {name} | {len(train):,} | {limit} | {score(rules, unseen)} | {seconds:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true", help="score on validation data, for tuning")
    arguments = parser.parse_args()
    data: Path = arguments.data
    rng = random.Random(0)
    print("| Suggested from | Examples | Limit | Rules | Only right | Only wrong | Both | Seconds |")
    print("|---|---|---|---|---|---|---|---|")
    for folder, limits in (("atis", (20, 54, 1000)), ("clinc150", (1000,)), ("banking77", (1000,))):
        train, few = (read_examples(data / folder / name) for name in ("train.csv", "train_10.csv"))
        if not arguments.validation:
            unseen = read_examples(data / folder / "test.csv")
        elif (data / folder / "val.csv").exists():
            unseen = read_examples(data / folder / "val.csv")
        else:
            rng.shuffle(train)
            unseen, train = train[: len(train) // 5], train[len(train) // 5 :]
        for limit in limits:
            measure(f"{folder}/train.csv", train, unseen, limit)
        measure(f"{folder}/train_10.csv", few, [e for e in unseen if e not in few], limits[-1])
    if not arguments.validation:
        published = compiled((data / "atis/atis.rules").read_text(encoding="utf-8"))
        print(
            f"| atis, the published rules | | | {score(published, read_examples(data / 'atis/test.csv'))} | |"
        )
        time_a_large_project(read_examples(data / "clinc150/train.csv"), rng)


def time_a_large_project(examples: list[Example], rng: random.Random) -> None:
    """Each text is a real one with a random word added, so that few are copies."""
    words = [word for example in examples for word in example.text.split()]
    many = [Example(f"{e.text} {rng.choice(words)}", e.intent) for e in rng.choices(examples, k=100_000)]
    started = time.process_time()
    suggest_rules(many, [], compiled(""), 100, background())
    print(f"\n100 suggestions from {len(many):,} examples: {time.process_time() - started:.1f} s")


if __name__ == "__main__":
    main()
