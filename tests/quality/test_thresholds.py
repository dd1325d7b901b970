import pytest

from rulefuse.quality.thresholds import answer_f1


@pytest.mark.parametrize(
    ("pairs", "f1"),
    [
        ([("a", "a"), (None, None)], 1),
        ([("a", None), *[(None, None)] * 9], 0),
        ([("a", "a"), ("a", "b"), ("b", None), (None, "a"), (None, "b")], 2 / 7),
        ([(None, None)], None),
    ],
)
def test_f1_counts_answers_and_gives_no_credit_for_refusals(pairs, f1):
    assert answer_f1(pairs) == f1
