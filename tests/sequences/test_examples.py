import random
from collections import Counter

import numpy as np
import pytest

from rulefuse.inference.model.window import Window
from rulefuse.sequences.examples import Examples, tabulate
from rulefuse.sequences.spec import SequenceSpec


def test_a_target_is_shown_only_the_tokens_before_it_in_its_own_sequence():
    rng = random.Random(0)
    sequences = [rng.choices("abcd", k=rng.randint(1, 9)) for _ in range(30)]
    window = Window("abcd", context=3)
    table, _ = tabulate(SequenceSpec(task="predict", sequences=sequences, context=3), window, [])
    assert table.tolist() == [
        [*window.encode(tokens[:at]), "abcd".index(tokens[at])]
        for tokens in sequences
        for at in range(1, len(tokens))
    ]


def test_one_long_sequence_is_held_out_in_stretches():
    spec = SequenceSpec(task="predict", sequences=[["a"] * 1001])
    _, held = tabulate(spec, Window("a", context=5), [])
    assert held.sum() == 200
    assert np.count_nonzero(np.diff(held)) <= 4


def test_each_label_is_held_out_in_proportion_but_never_wholly():
    labels = ["common"] * 20 + ["pair"] * 2 + ["single"]
    spec = SequenceSpec(task="classify", sequences=[["a"]] * 23, labels=labels)
    _, held = tabulate(spec, Window("a", context=1), sorted(set(labels)))
    assert Counter(np.array(labels)[held]) == {"common": 4, "pair": 1}


def test_equal_examples_share_rows_and_keep_their_number():
    examples = Examples.merge(np.array([[1, 0]] * 100 + [[1, 1]]))
    assert len(examples.ids) < 20
    assert examples.weights[examples.targets == 0].sum() == pytest.approx(100)
    assert examples.count == 101
