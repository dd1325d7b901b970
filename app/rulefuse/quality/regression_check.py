"""Holds back a new model that does clearly worse than the live one on the project's test examples."""

from collections.abc import Sequence
from math import sqrt

from rulefuse.data.example import Example
from rulefuse.data.reports import Evaluation, Scores
from rulefuse.inference.decision import Classifier
from rulefuse.quality.evaluation import has_learnt, quick_report

LEAST_DROP = 0.02
# Examples that were marked as tests after the live model had learnt them flatter it.
LEAST_DROP_ON_LEARNT = 0.25


def objection(live: Classifier, new: Classifier, tests: Sequence[Example]) -> str | None:
    """The reason to hold the new model back, if there is one."""
    unseen = [test for test in tests if not has_learnt(live, test)]
    checks = [(tests, LEAST_DROP_ON_LEARNT)] if len(unseen) < len(tests) else []
    for chosen, least_drop in [*checks, (unseen, LEAST_DROP)]:
        if chosen and (
            reason := _objection(quick_report(live, chosen), quick_report(new, chosen), least_drop)
        ):
            return reason
    return None


def _objection(before: Evaluation, after: Evaluation, least_drop: float) -> str | None:
    # Rules can decide every test and hide a network that has got worse, so both are compared.
    views = {"It": (before, after), "Without rules, it": (before.network, after.network)}
    for subject, (old, new) in views.items():
        if old and new and _clearly_worse(old, new, least_drop):
            return (
                f"{subject} gets {new.right} of {new.examples} test examples right, "
                f"and the live model {old.right}. Activate it by hand to use it anyway."
            )
    return None


def _clearly_worse(old: Scores, new: Scores, least_drop: float) -> bool:
    """A sign test: the net loss exceeds the standard deviation that chance gives the changed answers."""
    was_wrong, is_wrong = ({(w.text, w.expected) for w in scores.wrong} for scores in (old, new))
    net_loss = len(is_wrong) - len(was_wrong)
    return net_loss > sqrt(len(was_wrong ^ is_wrong)) and net_loss >= least_drop * new.examples
