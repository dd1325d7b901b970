"""Sentences for an author to read."""

import random
from collections.abc import Sequence
from itertools import pairwise

from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.sampling import sample
from rulefuse.patterns.syntax.after import intent_word
from rulefuse.text.tokenizer import is_unspaced

FILLERS = ("something", "the", "my", "some", "new")
_OTHER_INTENTS = ("other", "another")


def samples(rules: RuleSet, index: int, n: int) -> list[str]:
    """Up to `n` different sentences that the rule matches, shortest first, the same each time."""
    rng = random.Random(0)
    found: dict[str, None] = {}
    after = rules.rules[index].mode == "after"
    fillers = _OTHER_INTENTS if after else FILLERS
    for _ in range(5 * n):
        if len(found) == n or (words := sample(rules, index, rng, fillers)) is None:
            break
        found[" ".join(map(intent_word, words)) if after else write(words)] = None
    return sorted(found, key=len)


def write(words: Sequence[str]) -> str:
    gaps = ("" if is_unspaced(a[0]) and is_unspaced(b[0]) else " " for a, b in pairwise(words))
    return words[0] + "".join(gap + word for gap, word in zip(gaps, words[1:], strict=True))
