"""What each threshold would answer and refuse, found by running the decision itself.

A higher threshold refuses all that a lower one does, so a bisection finds where a message's answer changes.
The model runs once for each message: its predictions do not depend on the threshold, and are kept.
"""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from rulefuse.data.example import Example
from rulefuse.data.query import Query
from rulefuse.data.reports import ThresholdScore
from rulefuse.inference.model.intent_model import Prediction
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.engine import Plan

T = TypeVar("T")

THRESHOLDS = [step / 20 for step in range(21)]
BEST = Query(top_k=1)

Memory = dict[Hashable, Prediction | None]


def remembering(plan: Plan[T], memory: Memory) -> Plan[T]:
    """The same plan, which asks the model only what `memory` lacks."""
    try:
        stage, messages = next(plan)
        while True:
            keys = [(stage.run, message.text, *message.tokens) for message in messages]
            if not all(key in memory for key in keys):
                memory.update(zip(keys, (yield stage, messages), strict=True))
            stage, messages = plan.send([memory[key] for key in keys])
    except StopIteration as done:
        result: T = done.value
        return result


def across(classifiers: Sequence[Classifier], text: str, memory: Memory) -> Plan[list[str | None]]:
    """The intent that each would answer. They differ only in their rising thresholds."""
    found: dict[int, str | None] = {}
    spans = [(0, len(classifiers) - 1)] if classifiers else []
    while spans:
        low, high = spans.pop()
        for place in sorted({low, high}.difference(found)):
            found[place] = (yield from remembering(classifiers[place].plan(text, BEST), memory)).intent
        if found[low] == found[high]:
            found |= dict.fromkeys(range(low, high), found[low])
        elif (middle := (low + high) // 2) > low:
            spans += [(low, middle), (middle, high)]
    return [found[place] for place in range(len(classifiers))]


def curve(examples: Sequence[Example], answers: Sequence[Sequence[str | None]]) -> list[ThresholdScore]:
    """`answers` has each example's intent at each of `THRESHOLDS`."""
    in_scope = sum(example.intent is not None for example in examples)
    rows = []
    for threshold, intents in zip(THRESHOLDS, zip(*answers, strict=True), strict=False):
        pairs = [(example.intent, intent) for example, intent in zip(examples, intents, strict=True)]
        refused, rightly_refused = intents.count(None), pairs.count((None, None))
        right, answered = sum(expected == given for expected, given in pairs), len(pairs) - refused
        rows.append(
            ThresholdScore(
                threshold=threshold,
                accuracy=right / len(pairs),
                f1=answer_f1(pairs),
                answered=answered / len(pairs),
                refused=refused / len(pairs),
                precision=share(right - rightly_refused, answered),
                fallback_rate=share(refused - rightly_refused, in_scope),
                out_of_scope_recall=share(rightly_refused, len(pairs) - in_scope),
            )
        )
    return rows


def answer_f1(pairs: Sequence[tuple[str | None, str | None]]) -> float | None:
    """Of expected and given intents. Unlike accuracy, it gives no credit for refusing everything."""
    right = sum(expected == given for expected, given in pairs if given is not None)
    return share(2 * right, sum(intent is not None for pair in pairs for intent in pair))


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
