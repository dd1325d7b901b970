import random

from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.inference.fallback import refusal


def test_each_refusal_has_its_reason():
    assert refusal(0.9, 0.05, 0.9, DEFAULT_THRESHOLD) is None
    assert refusal(1.0, 0.0, 0.1, DEFAULT_THRESHOLD) == "unfamiliar"
    assert refusal(0.49, 0.48, 0.9, DEFAULT_THRESHOLD) == "ambiguous"
    assert refusal(0.1, 0.01, 0.9, DEFAULT_THRESHOLD) == "ambiguous"


def test_zero_never_refuses_and_a_higher_threshold_refuses_all_that_a_lower_does():
    rng = random.Random(0)
    for _ in range(1000):
        runner_up, best = sorted(rng.random() for _ in range(2))
        familiarity = rng.choice([0.0, rng.random(), 1.0])
        refused = [refusal(best, runner_up, familiarity, step / 10) is not None for step in range(11)]
        assert not refused[0]
        assert refused == sorted(refused)
