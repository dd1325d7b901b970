"""What each threshold would answer and refuse.

A threshold only refuses answers of the model with a lower confidence, so those at 0 give the whole curve.
"""

from collections.abc import Sequence

from rulefuse.data.answer import Answer
from rulefuse.data.example import Example
from rulefuse.data.query import Query
from rulefuse.data.reports import ThresholdScore

THRESHOLDS = [step / 20 for step in range(21)]
BEST = Query(top_k=1)
LENIENT = Query(top_k=1, threshold=0)


def curve(examples: Sequence[Example], answers: Sequence[Answer]) -> list[ThresholdScore]:
    """`answers` are those at a threshold of 0."""
    in_scope = sum(example.intent is not None for example in examples)
    rows = []
    for threshold in THRESHOLDS:
        intents = [None if a.source == "model" and a.confidence < threshold else a.intent for a in answers]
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
