"""Holds back a new model that does clearly worse than the live one on the project's test examples."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

from rulefuse.artifacts import Example
from rulefuse.inference.decision import Classifier
from rulefuse.inference.evaluation import evaluate

LEAST_DROP = 0.02


def judge(new: Classifier, live: Classifier | None, tests: Sequence[Example]) -> tuple[float, str | None]:
    """The new model's accuracy on the tests, and the reason to hold it back, if there is one."""
    after = evaluate(new, tests, lambda *_: None)
    if live is None:
        return after["accuracy"], None
    before = evaluate(live, tests, lambda *_: None)
    # Rules can decide every test and hide a network that has got worse, so both are compared.
    views = {"": (before, after), "Without rules, ": (before["network"], after["network"])}
    for view, (old, now) in views.items():
        if old and now and _clearly_worse(old, now):
            return after["accuracy"], (
                f"{view}it gets {_right(now)} of {now['examples']} test examples right, "
                f"and the live model {_right(old)}. "
            ).capitalize() + "Activate it by hand to use it anyway."
    return after["accuracy"], None


def _clearly_worse(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """A sign test: the net loss exceeds the standard deviation that chance gives the changed answers."""
    was_wrong, is_wrong = ({(w["text"], w["expected"]) for w in report["wrong"]} for report in (old, new))
    net_loss = len(is_wrong) - len(was_wrong)
    return net_loss > sqrt(len(was_wrong ^ is_wrong)) and bool(net_loss >= LEAST_DROP * new["examples"])


def _right(report: dict[str, Any]) -> int:
    return int(report["examples"] - len(report["wrong"]))
