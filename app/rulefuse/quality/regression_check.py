"""Holds back a new model that does clearly worse than the live one on the project's test examples."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

from rulefuse.data.artifacts import Example
from rulefuse.inference.decision import Classifier
from rulefuse.quality.evaluation import evaluate

LEAST_DROP = 0.02
# Examples that were marked as tests after the live model had learnt them flatter it.
LEAST_DROP_ON_LEARNT = 0.25


def judge(new: Classifier, live: Classifier | None, tests: Sequence[Example]) -> tuple[float, str | None]:
    """The new model's accuracy on the tests, and the reason to hold it back, if there is one."""
    after = _report(new, tests)
    if live is None:
        return after["accuracy"], None
    unseen = [test for test in tests if not _learnt(live, test.text)]
    if len(unseen) == len(tests):
        return after["accuracy"], _objection(_report(live, tests), after, LEAST_DROP)
    objection = _objection(_report(live, tests), after, LEAST_DROP_ON_LEARNT)
    return after["accuracy"], objection or _objection(_report(live, unseen), _report(new, unseen), LEAST_DROP)


def _report(classifier: Classifier, tests: Sequence[Example]) -> dict[str, Any]:
    return evaluate(classifier, tests, lambda *_: None)


def _learnt(classifier: Classifier, text: str) -> bool:
    message = classifier.read(text, classifier.intents).message
    return classifier.model is not None and classifier.model.was_taught(message)


def _objection(before: dict[str, Any], after: dict[str, Any], least_drop: float) -> str | None:
    # Rules can decide every test and hide a network that has got worse, so both are compared.
    views = {"It": (before, after), "Without rules, it": (before["network"], after["network"])}
    for subject, (old, new) in views.items():
        if old and new and _clearly_worse(old, new, least_drop):
            return (
                f"{subject} gets {_right(new)} of {new['examples']} test examples right, "
                f"and the live model {_right(old)}. Activate it by hand to use it anyway."
            )
    return None


def _clearly_worse(old: dict[str, Any], new: dict[str, Any], least_drop: float) -> bool:
    """A sign test: the net loss exceeds the standard deviation that chance gives the changed answers."""
    was_wrong, is_wrong = ({(w["text"], w["expected"]) for w in report["wrong"]} for report in (old, new))
    net_loss = len(is_wrong) - len(was_wrong)
    return net_loss > sqrt(len(was_wrong ^ is_wrong)) and bool(net_loss >= least_drop * new["examples"])


def _right(report: dict[str, Any]) -> int:
    return int(report["examples"] - len(report["wrong"]))
