from collections import Counter

import pytest

from rulefuse import Example
from rulefuse.errors import InvalidInput
from rulefuse.quality.splits import folds, split

EXAMPLES = [
    *(
        Example(f"{intent} {n}", intent)
        for intent, size in (("a", 20), ("b", 5), ("c", 1))
        for n in range(size)
    ),
    *(Example(f"A {n}!", "a") for n in range(20)),
]


@pytest.mark.parametrize("seed", range(5))
def test_folds_deal_out_each_intent_and_never_part_the_same_words(seed):
    dealt = folds(EXAMPLES, 5, seed, "en")
    assert sorted(place for fold in dealt for place in fold) == list(range(len(EXAMPLES)))
    for fold in dealt:
        counts = Counter(EXAMPLES[place].intent for place in fold)
        assert (counts["a"], counts["b"]) == (8, 1)
        assert {place + 26 for place in fold if place < 20} <= set(fold)


def test_a_split_leaves_every_intent_something_to_learn():
    found = split(EXAMPLES, 0.99, 0, "en")
    assert Counter(EXAMPLES[place].intent for place in found.chosen) == {"a": 38, "b": 4}
    assert found.too_small == ["c"]
    with pytest.raises(InvalidInput, match="5 folds"):
        folds(EXAMPLES[:3], 5, 0, "en")
