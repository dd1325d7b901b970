"""How well `multiple` finds the requests of a message, with a model that was trained on single ones.

    python -m benchmarks.multiple TRAIN SENTENCES [--count 300] [--seed 0]

Both are files of examples; TRAIN may be a trained bot's zip. Two or three of the sentences, of different
intents, are joined: in one of many ways as people write them, and bare, as in MixSNIPS and speech transcripts.
The sentences are also sent alone, and should then have one part.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Sequence

from rulefuse import Bot, Example

JOINS = (
    *(" and ", " and then ", " and also ", ", and ", ", then ", ", also ", " then ", " plus ", " but also "),
    *(". ", ". Also, ", ". Then ", ". After that, ", ". Oh, and ", "? And ", "; ", ", ", "\n", " & ", " "),
)
BARE_JOINS = (" and ", " and ", " and then ", " and also ", " also ", " , ", " then ", " after that ")
OPENINGS = ("", "", "", "", "Hi, ", "please ", "First, ")
CLOSINGS = ("", "", "", ".", " please", ", thanks")


def joined(chosen: Sequence[Example], rng: random.Random) -> tuple[str, list[str]]:
    """A message, and the joins in it. A third are typed all in lower case."""
    joins = rng.choices(JOINS, k=len(chosen) - 1)
    texts = [example.text.strip().rstrip(".?! ") for example in chosen]
    text = rng.choice(OPENINGS) + "".join(
        map("".join, zip(texts, [*joins, rng.choice(CLOSINGS)], strict=True))
    )
    return (text.lower() if rng.random() < 1 / 3 else text), joins


def joined_bare(chosen: Sequence[Example], rng: random.Random) -> str:
    """In lower case, and with no punctuation but a comma between two requests."""
    first, *others = (" ".join(re.sub(r"[^\w\s]", " ", example.text.lower()).split()) for example in chosen)
    return first + "".join(rng.choice(BARE_JOINS) + text for text in others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("sentences")
    parser.add_argument("--count", type=int, default=300, help="of joined messages")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--wrong", action="store_true", help="prints the messages that went wrong")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    bot = Bot.load(options.train)
    bot = bot if bot.model else bot.train(seed=options.seed, threads=1)
    singles = Bot.load(options.sentences).examples
    by_intent: dict[str | None, list[Example]] = {}
    for example in singles:
        if example.intent is not None:
            by_intent.setdefault(example.intent, []).append(example)

    asked: Counter[str] = Counter()
    right: Counter[str] = Counter()

    def score(text: str, intents: list[str | None], groups: list[str], whole: bool = False) -> None:
        parts = bot.classify(text, multiple=True).parts or []
        good = len(parts) <= 1 if whole else {part.intent for part in parts} == set(intents)
        asked.update(groups)
        right.update(groups if good else ())
        if options.wrong and not good:
            print(repr(text), intents, [(text[part.start : part.end], part.intent) for part in parts])

    for _ in range(options.count):
        intents = rng.sample(list(by_intent), rng.choice((2, 2, 3)))
        text, joins = joined([rng.choice(by_intent[intent]) for intent in intents], rng)
        marked = "with nothing between two" if " " in joins else "all set off"
        score(text, intents, ["Joined, exact set", f"... {len(intents)} requests", f"... {marked}"])
    for _ in range(options.count):
        intents = rng.sample(list(by_intent), rng.choice((2, 2, 3)))
        text = joined_bare([rng.choice(by_intent[intent]) for intent in intents], rng)
        score(text, intents, ["Joined bare, exact set", f"... {len(intents)} requests, bare"])
    for example in singles:
        score(example.text, [example.intent], ["Single, not split"], whole=True)
    print("| Messages | % right | Of |\n|---|---|---|")
    for group in asked:
        print(f"| {group} | {100 * right[group] / asked[group]:.1f} | {asked[group]} |")


if __name__ == "__main__":
    main()
