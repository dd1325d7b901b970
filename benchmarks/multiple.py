"""How well `multiple` finds the requests of a message, with a model that was trained on single ones.

    python -m benchmarks.multiple TRAIN SENTENCES [--count 300] [--seed 0]

Both are files of examples; TRAIN may be a trained bot's zip. Two or three of the sentences, of different
intents, are joined: in one of many ways as people write them; bare, as in MixSNIPS and speech transcripts;
and loosely, with "or", "before" or "while". The sentences are also sent alone, and should have one part.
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
# A gerund join puts the next request's verb in its -ing form, if it begins with one of `VERBS`.
LOOSE_JOINS = (" or ", " meanwhile ", " additionally ", " next ", " and now ", " ; ", " and i d like you to ")
GERUND_JOINS = (" before ", " after ", " while ", " as well as ", " followed by ")
VERBS = {
    "play",
    "add",
    "book",
    "rate",
    "give",
    "find",
    "show",
    "tell",
    "look",
    "search",
    "check",
    "list",
    "make",
}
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


def joined_bare(chosen: Sequence[Example], rng: random.Random, loosely: bool = False) -> str:
    """In lower case, and with no punctuation inside a request."""
    first, *others = (" ".join(re.sub(r"[^\w\s]", " ", example.text.lower()).split()) for example in chosen)
    return first + "".join(
        _loosely(text, rng) if loosely else rng.choice(BARE_JOINS) + text for text in others
    )


def _loosely(text: str, rng: random.Random) -> str:
    verb, _, rest = text.partition(" ")
    if verb in VERBS and rng.random() < 0.5:
        return f"{rng.choice(GERUND_JOINS)}{verb.removesuffix('e')}ing {rest}"
    return rng.choice(LOOSE_JOINS) + text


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
    for group, loosely in [("Joined bare", False), ("Joined loosely", True)] * options.count:
        intents = rng.sample(list(by_intent), rng.choice((2, 2, 3)))
        score(joined_bare([rng.choice(by_intent[i]) for i in intents], rng, loosely), intents, [group])
    for example in singles:
        score(example.text, [example.intent], ["Single, not split"], whole=True)
    print("| Messages | % right | Of |\n|---|---|---|")
    for group in asked:
        print(f"| {group} | {100 * right[group] / asked[group]:.1f} | {asked[group]} |")


if __name__ == "__main__":
    main()
