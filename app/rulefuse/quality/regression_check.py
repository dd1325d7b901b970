"""Holds back a new model that does clearly worse than the live one on the tests or the labelled traffic."""

from collections.abc import Hashable, Sequence, Set
from math import sqrt

from rulefuse.data.example import Example
from rulefuse.data.reports import Evaluation, Scores
from rulefuse.inference.pipeline import Classifier
from rulefuse.quality.evaluation import has_learnt, quick_report
from rulefuse.quality.traffic import held_out_answers, unseen

LEAST_DROP = 0.02
# Examples that were marked as tests after the live model had learnt them flatter it.
LEAST_DROP_ON_LEARNT = 0.25
# Two seeds alone can differ by two points of entity F1.
LEAST_F1_DROP = 0.03
# Labelled traffic is mostly close calls, which any two trainings split differently. This lets 19 in 20 pass.
TRAFFIC_DEVIATIONS = 1.65


def objection(live: Classifier, new: Classifier, examples: Sequence[Example]) -> str | None:
    """The reason to hold the new model back, if there is one."""
    tests = [example for example in examples if example.test]
    traffic = [example for example in examples if example.origin != "written"]
    return _on_tests(live, new, tests) or _on_traffic(live, new, unseen(traffic, live, new))


def _on_traffic(live: Classifier, new: Classifier, traffic: Sequence[Example]) -> str | None:
    was_wrong, is_wrong = (
        {e for e, given in zip(traffic, held_out_answers(c, traffic), strict=True) if given != e.intent}
        for c in (live, new)
    )
    lost, count = len(is_wrong) - len(was_wrong), len(traffic)
    if lost >= LEAST_DROP * count and lost > TRAFFIC_DEVIATIONS * sqrt(len(was_wrong ^ is_wrong)):
        return (
            f"It gets {count - len(is_wrong)} of {count} labelled messages right, "
            f"and the live model {count - len(was_wrong)}. Activate it by hand to use it anyway."
        )
    return None


def _on_tests(live: Classifier, new: Classifier, tests: Sequence[Example]) -> str | None:
    fair = [test for test in tests if not has_learnt(live, test)]
    checks = [(tests, LEAST_DROP_ON_LEARNT)] if len(fair) < len(tests) else []
    for chosen, least_drop in [*checks, (fair, LEAST_DROP)]:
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
    if (was := before.entities) and (now := after.entities):
        changed = ({wrong.text for wrong in scores.wrong} for scores in (was, now))
        if was.f1 - now.f1 >= max(least_drop, LEAST_F1_DROP) and _beyond_chance(*changed):
            return (
                f"Its F1 on the test examples' entities is {now.f1:.1%}, "
                f"and the live model's {was.f1:.1%}. Activate it by hand to use it anyway."
            )
    return None


def _clearly_worse(old: Scores, new: Scores, least_drop: float) -> bool:
    was_wrong, is_wrong = ({(w.text, w.expected) for w in scores.wrong} for scores in (old, new))
    return len(is_wrong) - len(was_wrong) >= least_drop * new.examples and _beyond_chance(was_wrong, is_wrong)


def _beyond_chance(was_wrong: Set[Hashable], is_wrong: Set[Hashable]) -> bool:
    """A sign test: the net loss exceeds the standard deviation that chance gives the changed answers."""
    return len(is_wrong) - len(was_wrong) > sqrt(len(was_wrong ^ is_wrong))
