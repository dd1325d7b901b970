"""Divides examples for testing: a share of each intent, or folds. Those of the same words stay together."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rulefuse.data.example import Example
from rulefuse.errors import InvalidInput
from rulefuse.training.data.held_out import words_of


@dataclass(frozen=True)
class Split:
    """`chosen` has the places of the examples to set aside. `too_small` intents are left without a test."""

    chosen: list[int]
    too_small: list[str]


def split(examples: Sequence[Example], share: float, seed: int, language: str) -> Split:
    """Tops each intent's tests up to the share, and always leaves it an example to learn from."""
    if not 0 < share < 1:
        raise InvalidInput("The share to set aside must be above 0 and below 1.")
    chosen, too_small = [], []
    for intent, groups in _shuffled_groups(examples, seed, language).items():
        tests = [group for group in groups if any(examples[i].test for i in group)]
        free = [group for group in groups if not any(examples[i].test for i in group)]
        wanted = min(int(share * len(groups) + 0.5), len(groups) - 1)
        tests += free[: max(wanted - len(tests), 0)]
        chosen += [i for group in tests for i in group if not examples[i].test]
        if intent is not None and not tests:
            too_small.append(intent)
    return Split(sorted(chosen), sorted(too_small))


def folds(examples: Sequence[Example], count: int, seed: int, language: str) -> list[list[int]]:
    """The places of each fold's examples. Every intent is dealt out evenly."""
    groups = [group for found in _shuffled_groups(examples, seed, language).values() for group in found]
    if len(groups) < count:
        raise InvalidInput(f"{count} folds need as many different examples, and there are {len(groups)}.")
    return [sorted(i for group in groups[fold::count] for i in group) for fold in range(count)]


def _shuffled_groups(
    examples: Sequence[Example], seed: int, language: str
) -> dict[str | None, list[list[int]]]:
    by_words = defaultdict(list)
    for place, example in enumerate(examples):
        by_words[words_of(example.text, language)].append(place)
    groups = list(by_words.values())
    random.Random(seed).shuffle(groups)
    by_intent = defaultdict(list)
    for group in groups:
        by_intent[examples[group[0]].intent].append(group)
    return by_intent
