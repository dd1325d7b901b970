import random
from itertools import combinations

from rulefuse.inference.model.window import PAD, Window


def test_ids_are_equal_exactly_when_tokens_are_whether_known_or_not():
    rng = random.Random(0)
    window = Window(["a", ""], context=5)
    for _ in range(300):
        tokens = rng.choices(["a", "", "A", "x", "成都"], k=rng.randint(1, 8))
        row, last = window.encode(tokens), tokens[-5:]
        assert row[: -len(last)] == [PAD] * (5 - len(last))
        ids = row[-len(last) :]
        assert PAD not in ids
        for i, j in combinations(range(len(last)), 2):
            assert (ids[i] == ids[j]) == (last[i] == last[j])
