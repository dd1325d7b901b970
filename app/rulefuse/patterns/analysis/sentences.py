"""Sentences for an author to read."""

import random
from collections.abc import Sequence
from itertools import pairwise

from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.sampling import sample
from rulefuse.text.tokenizer import is_unspaced

FILLERS = ("something", "the", "my", "some", "new")


def samples(rules: RuleSet, index: int, n: int) -> list[str]:
    """Up to `n` different sentences that the rule matches, shortest first, the same each time."""
    rng = random.Random(0)
    found: dict[str, None] = {}
    for _ in range(5 * n):
        if len(found) == n or (words := sample(rules, index, rng, FILLERS)) is None:
            break
        found[write(words)] = None
    return sorted(found, key=len)


def write(words: Sequence[str]) -> str:
    gaps = ("" if is_unspaced(a[0]) and is_unspaced(b[0]) else " " for a, b in pairwise(words))
    return words[0] + "".join(gap + word for gap, word in zip(gaps, words[1:], strict=True))
