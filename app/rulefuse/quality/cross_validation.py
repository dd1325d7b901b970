"""Scores a bot that has no tests: each example is answered by a model that was trained without it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rulefuse import limits
from rulefuse.data.artifacts import Progress, part_of
from rulefuse.data.example import Example
from rulefuse.data.reports import Evaluation
from rulefuse.errors import InvalidInput
from rulefuse.inference.pipeline import Classifier
from rulefuse.quality.evaluation import report, try_on
from rulefuse.quality.splits import folds

Train = Callable[[list[Example], Progress], Classifier]


def cross_validate(
    examples: Sequence[Example], count: int, seed: int, language: str, train: Train, progress: Progress
) -> Evaluation:
    """Test examples take no part: they are neither learnt nor scored."""
    if not 2 <= count <= limits.FOLDS:
        raise InvalidInput(f"Cross-validation takes 2 to {limits.FOLDS} folds.")
    tests, ordinary = [e for e in examples if e.test], [e for e in examples if not e.test]
    trials = []
    for number, places in enumerate(folds(ordinary, count, seed, language)):
        held = set(places)
        # As tests, their words also stay out of the messages that training learns from.
        marked = [replace(example, test=place in held) for place, example in enumerate(ordinary)]
        step = part_of(progress, number, count, f"fold {number + 1} of {count}: ")
        classifier = train(marked + tests, step)
        trials += try_on(classifier, [ordinary[place] for place in places])
    return replace(report(classifier, trials), model=None, tested_on="folds", folds=count)
